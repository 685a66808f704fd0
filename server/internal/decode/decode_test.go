package decode_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/internal/testcases"
	"github.com/operator-verdict/verdict/internal/wirejson"
	"github.com/operator-verdict/verdict/server/internal/decode"
)

var decoders = func() map[*contract.Method]*decode.Decoder {
	all := map[*contract.Method]*decode.Decoder{}
	for _, method := range contract.Methods() {
		all[method] = decode.New(method.NewRequest().ProtoReflect().Descriptor())
	}
	return all
}()

// decodesAsProtobufDoes also holds that the log can read regular bytes as they came.
func decodesAsProtobufDoes(t require.TestingT, method *contract.Method, wire []byte) (regular bool) {
	want, got := method.NewRequest(), method.NewRequest()
	wantErr := proto.Unmarshal(wire, want)
	regular, err := decoders[method].Decode(wire, got)
	if wantErr != nil {
		require.Error(t, err)
		require.False(t, regular)
		return false
	}
	require.NoError(t, err)
	require.True(t, proto.Equal(want, got), "want %v\ngot  %v", want, got)

	if _, err := protojson.Marshal(want); regular && err == nil { // It refuses a time out of range.
		logged, line := method.NewRequest(), wirejson.Append(nil, method.RequestLayout, wire)
		require.NoError(t, protojson.Unmarshal(line, logged), "%s", line)
		require.True(t, proto.Equal(want, logged), "%s", line)
	}
	return regular
}

func TestARequestDecodesAsProtobufDecodesIt(t *testing.T) {
	for _, method := range contract.Methods() {
		cases := testcases.Of(t, method)
		t.Run(method.Decision, func(t *testing.T) {
			testcases.Property(t, func(t *rapid.T) {
				encoded := func() []byte {
					wire, err := proto.Marshal(testcases.Mutate(t, cases[rapid.IntRange(0, len(cases)-1).Draw(t, "case")].Request))
					require.NoError(t, err)
					return wire
				}
				wire := encoded()
				require.True(t, decodesAsProtobufDoes(t, method, wire), "what proto.Marshal writes takes the fast way")
				decodesAsProtobufDoes(t, method, slices.Concat(wire, encoded()))
				if len(wire) > 0 {
					at := rapid.IntRange(0, len(wire)-1).Draw(t, "at")
					decodesAsProtobufDoes(t, method, wire[:at])
					wire[at] = rapid.Byte().Draw(t, "damage")
					decodesAsProtobufDoes(t, method, wire)
				}
			})
		})
	}
}

func FuzzRequest(f *testing.F) {
	methods := contract.Methods()
	for i, method := range methods {
		for _, c := range testcases.Of(f, method) {
			wire, err := proto.Marshal(c.Request)
			require.NoError(f, err)
			f.Add(uint8(i), wire)
		}
	}
	f.Fuzz(func(t *testing.T, method uint8, wire []byte) {
		decodesAsProtobufDoes(t, methods[int(method)%len(methods)], wire)
	})
}
