package transport_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/transport"
)

// refusal returns the message of the error for a request, or nothing.
func refusal(t *testing.T, request proto.Message) string {
	encoded, err := proto.Marshal(request)
	require.NoError(t, err)
	_, err = transport.CheckLimits(request.ProtoReflect().Descriptor(), encoded)
	return status.Convert(err).Message()
}

func TestALimitNamesTheFieldAndItself(t *testing.T) {
	nodes := func(count, labels int) []*verdictv1.Node {
		node := &verdictv1.Node{Name: "n", Labels: map[string]string{}}
		for i := range labels {
			node.Labels[strconv.Itoa(i)] = ""
		}
		return slices.Repeat([]*verdictv1.Node{node}, count)
	}
	for want, list := range map[string][]*verdictv1.Node{
		"": append(nodes(19_999, 0), &verdictv1.Node{Name: strings.Repeat("x", 2048)}),
		"nodes: has more than the limit of 20000 items":    nodes(20_001, 0),
		"nodes[1].name: has 2049 bytes; the limit is 2048": {{}, {Name: strings.Repeat("x", 2049)}},

		"nodes[999].labels: takes the request past the limit of 1000000 items in all": nodes(1001, 1000),
	} {
		assert.Equal(t, want, refusal(t, &verdictv1.DecideNodeLabelsRequest{Nodes: list}))
	}
}

func TestAMessageThatContainsItselfIsCheckedToABoundedDepth(t *testing.T) {
	nested := func(lists int, innermost string) *structpb.Value {
		value := structpb.NewStringValue(innermost)
		for range lists {
			value = structpb.NewListValue(&structpb.ListValue{Values: []*structpb.Value{value}})
		}
		return value
	}
	assert.Empty(t, refusal(t, nested(15, "")), "31 messages")
	assert.Contains(t, refusal(t, nested(16, "")), "is nested deeper than the limit of 32 messages")
	assert.Contains(t, refusal(t, nested(5000, "")), "is nested deeper than the limit of 32 messages")
	assert.Equal(t, "list_value.values[0].string_value: has 2049 bytes; the limit is 2048",
		refusal(t, nested(1, strings.Repeat("x", 2049))))
}

func FuzzCheckLimits(f *testing.F) {
	f.Add([]byte("\x0a\x07\x0a\x01a\x12\x02\x2a\x00"))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		var decoded structpb.Struct
		if _, err := transport.CheckLimits(decoded.ProtoReflect().Descriptor(), encoded); err != nil {
			return
		}
		// What passes is shallow enough for a decoder with little more than the same limit.
		err := proto.UnmarshalOptions{RecursionLimit: transport.MaxDepth + 1}.Unmarshal(encoded, &decoded)
		if proto.Unmarshal(encoded, &structpb.Struct{}) == nil {
			require.NoError(t, err)
		}
	})
}
