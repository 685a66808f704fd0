package scenarios

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/operator-verdict/verdict/test/internal/harness"
)

// proxied returns a user whose requests first go to intercept, which says whether it has answered.
func (s *scenario) proxied(as user, intercept func(http.ResponseWriter, *http.Request) bool) user {
	target, err := url.Parse(as.config.Host)
	require.NoError(s, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(as.config)
	require.NoError(s, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !intercept(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	s.Cleanup(server.Close)
	s.editKubeconfig(as, func(cluster *api.Cluster, _ *api.AuthInfo) { *cluster = api.Cluster{Server: server.URL} })
	return as
}

// startOperate is operate without the wait for readiness.
func (s *scenario) startOperate(cmd *exec.Cmd) operateProcess {
	cmd.Args = append(cmd.Args, "--metrics-listen", "127.0.0.1:0")
	p := operateProcess{Process: harness.Start(s, cmd), s: s}
	p.addr = p.Await(s, `"metrics":"([^"]+)"`)[1]
	return p
}

func (p operateProcess) isReady() bool {
	_, err := harness.Get(p.addr, "/readyz")
	return err == nil
}

func (p operateProcess) awaitNotReady() {
	p.s.Helper()
	p.s.await("/readyz to fail", func() bool { return !p.isReady() })
}

func TestOperateIsReadyOnlyOnceItsCachesHaveSynced(t *testing.T) {
	s := newScenario(t)
	nodeIncident(s)
	management := s.user(s.management, "config-operator-management", "operate-lease")
	leader := s.operate(verdict("operate", s.nodeFlags(), "--only=node", "--apply=node"))
	leader.awaitMetric(`leader_election_master_status{name="verdict-operate"}`, 1)

	var held atomic.Int64
	release := make(chan struct{})
	guest := s.proxied(s.user(s.guest, "config-operator-guest"), func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/api/v1/nodes" && r.URL.Query().Get("limit") != "1" {
			held.Add(1)
			select {
			case <-release:
			case <-r.Context().Done():
			}
		}
		return false
	})
	flags := append(s.clusterFlags(management, guest), "--only=node")
	watcher := s.startOperate(verdict("operate", flags))
	s.await("the request for the Nodes", func() bool { return held.Load() == 1 })
	assert.False(t, watcher.isReady())
	assert.Zero(t, watcher.Stop(t), "it can be stopped while it waits")

	standby := s.startOperate(verdict("operate", flags, "--apply=node"))
	s.await("the standby's request for the Nodes", func() bool { return held.Load() == 2 })
	assert.False(t, standby.isReady())
	close(release)
	s.await("the standby to be ready", standby.isReady)
	assert.NotContains(t, standby.Output(), "Starting workers")
}

func TestOperateIsNotReadyWhileItMayListAndNotWatch(t *testing.T) {
	s := newScenario(t)
	nodeIncident(s)
	var allowed atomic.Bool
	guest := s.proxied(s.user(s.guest, "read-only"), func(w http.ResponseWriter, r *http.Request) bool {
		refuse := r.URL.Query().Get("watch") == "true" && !allowed.Load()
		if refuse {
			w.WriteHeader(http.StatusForbidden)
		}
		return refuse
	})
	p := s.startOperate(verdict("operate", s.clusterFlags(s.user(s.management, "read-only"), guest), "--only=node"))
	p.Await(t, `"Waiting"`)
	p.Await(t, `Not ready: a cluster cannot be read.*/api/v1/nodes.*403`)
	assert.False(t, p.isReady())

	allowed.Store(true)
	s.await("/readyz", p.isReady)
}
