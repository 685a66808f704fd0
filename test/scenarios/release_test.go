package scenarios

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operator-verdict/verdict/clients/release"
	verdictobject "github.com/operator-verdict/verdict/internal/object"
)

// graphServer is a Cincinnati endpoint on loopback.
type graphServer struct {
	s    *scenario
	url  string
	down atomic.Bool
}

func (s *scenario) serveGraph() *graphServer {
	g := &graphServer{s: s}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if g.down.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		_, _ = w.Write([]byte(`{"nodes": [
			{"version": "4.20.9", "payload": "registry.example/release:4.20.9"},
			{"version": "4.21.2", "payload": "registry.example/release:4.21.2"},
			{"version": "4.21.4", "payload": "registry.example/release:4.21.4"}]}`))
	}))
	s.Cleanup(server.Close)
	g.url = server.URL
	return g
}

// client returns a client of this server that has nothing cached.
func (g *graphServer) client() *release.Graph {
	graph, err := release.NewGraph(g.url, nil)
	require.NoError(g.s, err)
	return graph
}

// versionResolved returns the status and reason of that condition of a class.
func versionResolved(class object) string {
	view, err := verdictobject.Read[struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}](class.get())
	require.NoError(class.s, err)
	condition := meta.FindStatusCondition(view.Status.Conditions, "VersionResolved")
	require.NotNil(class.s, condition)
	return string(condition.Status) + " " + condition.Reason
}

func TestReleaseMovesOnceAtTheEndOfAnUpgrade(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	controlPlane := s.controlPlane()
	setVersions(controlPlane, "4.21.5", "Completed 4.21.5")
	unpinned := s.nodeClass("following")
	pinned := s.nodeClass("fixed", "spec: {version: 4.21.2}")
	conn := s.connect()
	s.runKarpenterOperator(conn, s.serveGraph().client())
	unpinned.await(releaseImage, imageOf("4.21.5"))
	pinned.await(releaseImage, imageOf("4.21.2"))
	unpinnedImages := unpinned.history(releaseImage)
	pinnedImages := pinned.history(releaseImage)

	controlPlane.patch("spec: {releaseImage: %q}", imageOf("4.22.1"))
	setVersions(controlPlane, "4.22.1", "Completed 4.21.5")
	conn.settle(controlPlane, "following", "fixed")
	require.Equal(t, []string{imageOf("4.21.5")}, unpinnedImages(), "the upgrade is asked for")

	setVersions(controlPlane, "4.22.1", "Partial 4.22.1", "Completed 4.21.5")
	conn.settle(controlPlane, "following", "fixed")
	require.Equal(t, []string{imageOf("4.21.5")}, unpinnedImages(), "the upgrade is rolling out")

	setVersions(controlPlane, "4.22.1", "Completed 4.22.1", "Completed 4.21.5")
	unpinned.await(releaseImage, imageOf("4.22.1"))
	conn.settle(controlPlane, "following", "fixed")
	assert.Equal(t, []string{imageOf("4.21.5"), imageOf("4.22.1")}, unpinnedImages())
	assert.Equal(t, []string{imageOf("4.21.2")}, pinnedImages())
	assert.ElementsMatch(t, []string{
		"patch openshiftec2nodeclasses/fixed/status", "patch openshiftec2nodeclasses/following/status",
		"patch openshiftec2nodeclasses/following/status",
	}, s.writes())
}

func TestReleaseKeepsRejectingADowngrade(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	controlPlane := s.controlPlane()
	setVersions(controlPlane, "4.21.5", "Completed 4.21.5")
	class := s.nodeClass("fixed", "spec: {version: 4.21.2}")
	conn := s.connect()
	graph := s.serveGraph()
	stop := s.runKarpenterOperator(conn, graph.client())
	class.await(releaseImage, imageOf("4.21.2"))
	images := class.history(releaseImage)
	versions := class.history(field{"status", "version"})

	class.patch("spec: {version: 4.20.9}")
	assert.Equal(t, "Warning", s.awaitEvent("MinorDowngrade").Type)
	conn.settle(controlPlane, "fixed")
	assert.Len(t, s.events("MinorDowngrade"), 1, "later passes do not repeat it")
	stop()
	s.runKarpenterOperator(conn, graph.client())
	conn.settle(controlPlane, "fixed")

	assert.Equal(t, "False ResolutionFailed", versionResolved(class))
	assert.Equal(t, []string{imageOf("4.21.2")}, images())
	assert.Equal(t, []string{"4.21.2"}, versions())
}

func TestReleaseErasesNothingWhileTheGraphIsDown(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	controlPlane := s.controlPlane()
	setVersions(controlPlane, "4.21.5", "Completed 4.21.5")
	class := s.nodeClass("fixed", "spec: {version: 4.21.2}")
	conn := s.connect()
	graph := s.serveGraph()
	stop := s.runKarpenterOperator(conn, graph.client())
	class.await(releaseImage, imageOf("4.21.2"))
	images := class.history(releaseImage)

	stop() // The next one has no graph in its cache.
	graph.down.Store(true)
	s.runKarpenterOperator(conn, graph.client())
	conn.awaitReason(0, "fixed", "PinKeptWithoutGraph")
	class.patch("spec: {version: 4.21.4}")
	conn.awaitReason(0, "fixed", "GraphUnavailable")
	conn.settle(controlPlane, "fixed")
	assert.Equal(t, []string{imageOf("4.21.2")}, images())
	assert.Equal(t, "True VersionResolved", versionResolved(class))

	graph.down.Store(false)
	class.await(releaseImage, imageOf("4.21.4"))
	assert.Equal(t, []string{imageOf("4.21.2"), imageOf("4.21.4")}, images())
}
