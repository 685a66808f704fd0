package scenarios

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/operator-verdict/verdict/clients/release"
)

// stalledGraph is a graph endpoint that says when it is asked, and ignores deadlines until it may answer.
type stalledGraph struct{ asked, answer chan struct{} }

func (g stalledGraph) RoundTrip(*http.Request) (*http.Response, error) {
	close(g.asked)
	<-g.answer
	const graph = `{"nodes": [{"version": "4.21.2", "payload": "registry.example/release:4.21.2"}]}`
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(graph))}, nil
}

func TestSlowGraphLeavesTheWorkersFreeForOtherClasses(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	setVersions(s.controlPlane(), "4.21.5", "Completed 4.21.5")
	pinned := s.nodeClass("fixed", "spec: {version: 4.21.2}")
	endpoint := stalledGraph{asked: make(chan struct{}), answer: make(chan struct{})}
	graph, err := release.NewGraph("http://graph.example", &http.Client{Transport: endpoint})
	require.NoError(t, err)
	reconciler, mgr := s.karpenterOperator(s.connect())
	reconciler.Graph = graph
	reconciler.Options = &controller.Options{MaxConcurrentReconciles: 1}
	require.NoError(t, reconciler.SetupWithManager(mgr))
	s.start(mgr)
	s.await("the graph to be asked", func() bool {
		select {
		case <-endpoint.asked:
			return true
		default:
			return false
		}
	})

	s.nodeClass("following").await(releaseImage, imageOf("4.21.5"))

	require.Equal(t, absent, pinned.read(field{"status", "conditions"}), "a slow graph is not a failed one")
	close(endpoint.answer)
	pinned.await(releaseImage, imageOf("4.21.2"))
}
