package contract_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/policy"
)

// The log's encoder and the promise of equal bytes both rest on these.
func TestTheContractUsesOnlyPlainTypesAndNoMapInAnAnswer(t *testing.T) {
	var walk func(message protoreflect.MessageDescriptor, answer bool)
	walk = func(message protoreflect.MessageDescriptor, answer bool) {
		for i := range message.Fields().Len() {
			field := message.Fields().Get(i)
			assert.Contains(t, []string{"string", "bool", "enum", "int32", "int64", "uint64", "message"}, field.Kind().String(), field.FullName())
			assert.False(t, answer && field.IsMap(), "%s is a map", field.FullName())
			if inner := field.Message(); inner != nil && inner.FullName().Parent() == "google.protobuf" {
				assert.Contains(t, []protoreflect.Name{"Timestamp", "Duration"}, inner.Name())
			} else if inner != nil {
				walk(inner, answer)
			}
		}
	}
	for _, method := range contract.Methods() {
		walk(method.NewRequest().ProtoReflect().Descriptor(), false)
		walk(method.NewResponse().ProtoReflect().Descriptor(), true)
	}
}

func TestTheLeastRequestInEachRPCsCommentGetsAnAnswer(t *testing.T) {
	files, err := contract.Files()
	require.NoError(t, err)
	want := map[string]string{"node": "ReplacePool", "release": "CompletedRelease", "secret": "NotOwner", "shoot": "ReconcileDue", "sidecar": "NativeSidecarSupported"}
	for name, reason := range want {
		method := contract.Methods()[slices.IndexFunc(contract.Methods(), func(m *contract.Method) bool { return m.Decision == name })]
		rpc, err := files.FindDescriptorByName(protoreflect.FullName(method.Service + "." + method.Name))
		require.NoError(t, err)
		comment := rpc.ParentFile().SourceLocations().ByDescriptor(rpc).LeadingComments
		request := method.NewRequest()
		require.NoError(t, protojson.Unmarshal([]byte(comment[strings.Index(comment, "{"):]), request), name)
		response, err := policy.NewEngine(policy.Default()).Decide(request)
		require.NoError(t, err, name)
		assert.Equal(t, reason, slices.Collect(method.Parts(response.(contract.Response)))[0].GetDecision().GetReason())
	}
}

func TestALimitNamesTheFieldAndItself(t *testing.T) {
	nodes := func(count, labels int) (list []*verdictv1.Node) {
		node := &verdictv1.Node{Name: "n", Labels: map[string]string{}}
		for i := range labels {
			node.Labels[strconv.Itoa(i)] = ""
		}
		return slices.Repeat([]*verdictv1.Node{node}, count)
	}
	for want, request := range map[string]*verdictv1.DecideNodeLabelsRequest{
		"": {Nodes: append(nodes(19_999, 0), &verdictv1.Node{Name: strings.Repeat("x", 2048)})},
		"nodes: has more than the limit of 20000 items":                               {Nodes: nodes(20_001, 0)},
		"nodes[1].name: has 2049 bytes; the limit is 2048":                            {Nodes: []*verdictv1.Node{{}, {Name: strings.Repeat("x", 2049)}}},
		"nodes[999].labels: takes the request past the limit of 1000000 items in all": {Nodes: nodes(1001, 1000)},
	} {
		wire, err := proto.Marshal(request)
		require.NoError(t, err)
		assert.Equal(t, want, status.Convert(contract.For(request).CheckLimits(wire)).Message())
	}
}
