package policy_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"pgregory.net/rapid"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/policy"
)

// repeatLists makes each list of a request, and of the messages directly in it, that many times as long.
func repeatLists(message protoreflect.Message, times, depth int) {
	message.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.IsList():
			list := value.List()
			for i := range list.Len() * (times - 1) {
				list.Append(list.Get(i))
			}
		case field.Message() != nil && !field.IsMap() && depth > 0:
			repeatLists(value.Message(), times, depth-1)
		}
		return true
	})
}

func TestNoAnswerGrowsFasterThanItsBound(t *testing.T) {
	forRandomRequests(t, func(t *rapid.T, engine *policy.Engine, request contract.Request) {
		setExplain(request, rapid.Bool().Draw(t, "explain"))
		short, err := engine.Decide(request)
		if err != nil {
			return
		}
		repeatLists(request.ProtoReflect(), 100, 1)
		long, err := engine.Decide(request)
		if err != nil {
			return
		}
		const namesInMessages = 1024
		require.LessOrEqual(t, proto.Size(long)-proto.Size(short), engine.AnswerBytes(request)+namesInMessages)
	})
}

func TestASmallRequestForAHugeAnswerIsRefusedBeforeItIsBuilt(t *testing.T) {
	long := strings.Repeat("x", 2000)
	_, err := verdictv1.NewReleaseServiceClient(policy.NewEngine(policy.Default())).DecideRelease(t.Context(),
		&verdictv1.DecideReleaseRequest{
			NodeClass:  &verdictv1.NodeClass{Name: long, Current: &verdictv1.Release{Version: long, Image: long}},
			NodeClaims: slices.Repeat([]string{"a"}, 20_000),
		})
	assert.Equal(t, codes.ResourceExhausted, status.Code(err))
	assert.ErrorContains(t, err, "the limit is 67108864")
}

func TestMatchingMachinesStopsWhenTheCallerHasGone(t *testing.T) {
	request := &verdictv1.DecideNodeLabelsRequest{}
	for i := range 10 {
		request.Machines = append(request.Machines, &verdictv1.Machine{Name: fmt.Sprint("m", i)})
	}
	ctx, leave := context.WithCancel(t.Context())
	leave()
	_, err := policy.NewEngine(policy.Default()).DecideContext(ctx, request)
	assert.Equal(t, codes.Canceled, status.Code(err))
}
