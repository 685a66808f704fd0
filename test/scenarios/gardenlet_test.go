package scenarios

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/operator-verdict/verdict/clients/shoot"
	"github.com/operator-verdict/verdict/test/internal/harness"
)

const (
	seedLabel    = "name.seed.gardener.cloud/eu-1"
	labelForSeed = "metadata: {labels: {" + seedLabel + `: "true"}}`
)

func TestGardenletAsksOnlyAboutItsOwnShootsWithInPlacePools(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ seedName, own string }{
		"of a seed":              {"eu-1", "spec: {seedName: eu-1}"},
		"of a self-hosted Shoot": {"", "spec: {seedName: null}"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScenario(t)
			s.create(s.garden, "shoot", s.id, "rolling", c.own, "spec: {provider: {workers: [{name: cpu}]}}")
			foreign, foreignWorker := s.rotatingShoot("foreign")
			foreign.patch("spec: {seedName: us-1}")
			finishPool(foreignWorker, "cpu")
			fern, worker := s.rotatingShoot("fern")
			fern.patch("%s", c.own)
			fern.patch("status: {observedGeneration: %s}", fern.read(generation))
			fern.patch("metadata: {labels: {stage: chosen-by-tenant}}")
			conn := s.connect()
			mgr := s.manager(s.user(s.seed, "gardenlet-seed"))
			garden := s.addCluster(mgr, s.user(s.garden, "operate-garden"))
			// With one worker, a later pass about one Shoot shows that the others' first are over.
			options := controller.Options{MaxConcurrentReconciles: 1}
			gardenlet := shoot.Gardenlet{Conn: conn, SeedName: c.seedName, Options: options}
			require.NoError(t, gardenlet.AddToManager(mgr, garden, mgr))
			s.start(mgr)

			conn.awaitReason(0, "fern", "ManualPoolsPending")
			finishPool(worker, "cpu")
			fern.await(operation, "reconcile")
			s.awaitEvent("ReconcileDue")

			assert.Equal(t, []string{"fern"}, conn.askedAbout(0))
			assert.Equal(t, bothShootWrites, s.writes())
			for _, c := range conn.since(0) {
				assert.False(t, c.mentions("chosen-by-tenant"), "a tenant's label could select an override")
			}
		})
	}
}

// behindSeedAuthorizer gives a user of the garden a proxy that refuses to list or watch
// Shoots without the selector of the seed eu-1, as Gardener's authorizer does.
func (s *scenario) behindSeedAuthorizer(as user) user {
	target, err := url.Parse(as.config.Host)
	require.NoError(s, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(as.config)
	require.NoError(s, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if path.Base(r.URL.Path) == "shoots" && r.URL.Query().Get("labelSelector") != seedLabel+"=true" {
			http.Error(w, "the seed's selector is required", http.StatusForbidden)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	s.Cleanup(server.Close)

	proxied := user{kubeconfig: filepath.Join(s.TempDir(), "kubeconfig")}
	require.NoError(s, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"garden": {Server: server.URL}},
		Contexts:       map[string]*clientcmdapi.Context{"garden": {Cluster: "garden"}},
		CurrentContext: "garden",
	}, proxied.kubeconfig))
	return proxied
}

func TestOperateForASeedListsShootsWithItsSelector(t *testing.T) {
	for name, startsLabelled := range map[string]bool{"with a Shoot": true, "before the first Shoot": false} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t)
			i := shootIncident(s)
			i.happen()
			if startsLabelled {
				i.labelled.patch(labelForSeed)
			}
			seed := s.user(s.seed, "gardenlet-seed", "operate-lease")
			flags := s.clusterFlags(seed, s.behindSeedAuthorizer(s.user(s.garden, "operate-garden")))

			p := s.operate(verdict("operate", flags, "--seed", "eu-1", "--only=shoot", "--apply=shoot"))
			i.labelled.patch(labelForSeed)

			i.awaitFix()
			assert.Zero(t, p.Stop(t))
		})
	}
}

func TestPlanForASeedListsShootsWithItsSelector(t *testing.T) {
	s := newScenario(t)
	i := shootIncident(s)
	i.happen()
	i.labelled.patch(labelForSeed)
	flags := s.clusterFlags(s.user(s.seed, "read-only"), s.behindSeedAuthorizer(s.user(s.garden, "read-only")))

	forSeed := harness.Start(t, verdict("plan", flags, "--seed", "eu-1"))
	forAll := harness.Start(t, verdict("plan", flags))

	assert.Zero(t, forSeed.Wait(t))
	assert.Contains(t, forSeed.Output(), "ReconcileDue")
	forAll.Wait(t)
	assert.Contains(t, forAll.Output(), "shoot is left out", "the garden does refuse a list of all Shoots")
}
