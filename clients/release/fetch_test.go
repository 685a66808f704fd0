package release_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operator-verdict/verdict/clients/release"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
)

func pinnedClass(t *testing.T, pin string) *unstructured.Unstructured {
	class := runningClass(t)
	require.NoError(t, unstructured.SetNestedField(class.Object, pin, "spec", "version"))
	return class
}

func TestASlowChannelDelaysNoOtherAndOutlastsTheCallerThatAskedForIt(t *testing.T) {
	var slowFetches atomic.Int64
	proceed := make(chan struct{})
	leaving, leave := context.WithCancel(t.Context())
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("channel") == "fast-4.19" {
			slowFetches.Add(1)
			leave()
			select {
			case <-proceed:
			case <-r.Context().Done():
			}
		}
		fmt.Fprint(w, `{"nodes": [{"version": "4.19.1", "payload": "slow"},
			{"version": "4.20.1", "payload": "quick"}]}`)
	}))
	defer endpoint.Close()
	graph, err := release.NewGraph(endpoint.URL, nil)
	require.NoError(t, err)
	payload := func(ctx context.Context, pin string) string {
		facts := release.Facts{NodeClass: pinnedClass(t, pin), ControlPlane: asked(t, "4.20.9"), Graph: graph}
		request, err := release.Request(ctx, facts)
		require.NoError(t, err)
		return request.GetGraph().GetPayload()
	}

	assert.Empty(t, payload(leaving, "4.19.1"))
	assert.Equal(t, "quick", payload(t.Context(), "4.20.1"))
	close(proceed)
	assert.Equal(t, "slow", payload(t.Context(), "4.19.1"))
	assert.EqualValues(t, 1, slowFetches.Load())
}

// stalled is a Resolver that answers once it is closed.
type stalled chan struct{}

func (s stalled) Resolve(ctx context.Context, version, _ string) (string, error) {
	select {
	case <-s:
		return "r:" + version, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func TestKarpenterKeepsAClassGoingWhileItsResolverIsSlow(t *testing.T) {
	resolver := make(stalled)
	karpenter := &release.Karpenter{Conn: engine, Graph: release.ResolverGraph(resolver)} // A write would panic.
	controlPlane := asked(t, "4.20.9")
	require.NoError(t, unstructured.SetNestedField(controlPlane.Object, "4.20.9",
		"status", "versionStatus", "desired", "version"))
	class := pinnedClass(t, "4.20.12")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()

	var built string
	result, err := karpenter.Reconcile(ctx, controlPlane, class, func(chosen *verdictv1.Release) error {
		built = chosen.GetImage()
		return nil
	})
	require.NoError(t, err)
	assert.Equal(t, "r:4.20.9", built)
	assert.Equal(t, time.Second, result.RequeueAfter)

	close(resolver)
	facts := release.Facts{NodeClass: class, ControlPlane: controlPlane, Graph: karpenter.Graph}
	request, err := release.Request(ctx, facts)
	require.NoError(t, err)
	assert.Equal(t, "r:4.20.12", request.GetGraph().GetPayload())
}

type panicking struct{}

func (panicking) Resolve(context.Context, string, string) (string, error) { panic("a bug") }

func TestAResolverThatPanicsFailsOnlyItsLookup(t *testing.T) {
	graph := release.ResolverGraph(panicking{})
	facts := release.Facts{NodeClass: pinnedClass(t, "4.20.1"), ControlPlane: asked(t, "4.20.9"), Graph: graph}
	request, err := release.Request(t.Context(), facts)
	require.NoError(t, err)
	assert.Equal(t, "the lookup panicked: a bug", request.GetGraph().GetFailure())
}
