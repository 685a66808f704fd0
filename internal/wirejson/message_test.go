package wirejson_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/internal/testcases"
	"github.com/operator-verdict/verdict/internal/wire"
	"github.com/operator-verdict/verdict/internal/wirejson"
	"github.com/operator-verdict/verdict/policy"
)

func TestTheLogsJSONIsProtojsons(t *testing.T) {
	same := func(t *rapid.T, message proto.Message, layout *wire.Layout) {
		encoded, err := proto.Marshal(message)
		require.NoError(t, err)
		got := wirejson.Append(nil, layout, encoded)
		require.True(t, json.Valid(got), "%s", got)
		require.NotRegexp(t, "[\x00-\x1f\u007f-\u009f\u2028]", string(got))
		if want, err := protojson.Marshal(message); err == nil { // It refuses a time out of range.
			require.JSONEq(t, string(want), string(got))
		}
	}
	engine := policy.NewEngine(policy.Default())
	for _, method := range contract.Methods() {
		cases := testcases.Of(t, method)
		t.Run(method.Decision, func(t *testing.T) {
			testcases.Property(t, func(t *rapid.T) {
				request := testcases.Mutate(t, cases[rapid.IntRange(0, len(cases)-1).Draw(t, "case")].Request)
				same(t, request, method.RequestLayout)
				if response, err := engine.Decide(request); err == nil {
					same(t, testcases.Mutate(t, response), method.ResponseLayout)
				}
			})
		})
	}
}
