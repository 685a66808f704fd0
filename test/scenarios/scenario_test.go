package scenarios

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operator-verdict/verdict/test/internal/harness"
)

// scenario is one test's share of the API servers: one hosted cluster, or one Gardener project.
type scenario struct {
	testing.TB
	// id is the namespace of the HostedCluster and the Shoots, and starts every name that must be unique.
	id string
	// namespace is the control plane's.
	namespace string
	// served is where the operators have their Roles.
	served []string
	// expectedRefusals is all that RBAC may turn down by the end of the test.
	expectedRefusals []string
	// onlyCoreEvents makes each Role allow core Events in place of events.k8s.io, as the real operators' Roles do.
	onlyCoreEvents bool
	// logs are the files that the operators in this process write to.
	logs []string

	management, guest, seed, garden *apiServer
	auditStart                      map[*apiServer]int64
}

var counter atomic.Int64

// unique returns words of one length, so that none starts another.
func unique(prefix string) string { return fmt.Sprintf("%s%06d", prefix, counter.Add(1)) }

// newScenario has two API servers, as production does.
func newScenario(t testing.TB) *scenario {
	go managementServer() //nolint:errcheck // The two start side by side, and scenarioOn gets the error again.
	return scenarioOn(t, guestServer, managementServer)
}

func scenarioOn(t testing.TB, guest, management func() (*apiServer, error)) *scenario {
	s := &scenario{TB: t, id: unique("s"), auditStart: map[*apiServer]int64{}}
	s.namespace = s.name("oak")
	s.served = []string{s.namespace}
	s.guest = s.join(guest)
	s.management = s.join(management)
	s.garden = s.guest
	s.seed = s.management
	t.Cleanup(func() {
		assert.ElementsMatch(t, s.expectedRefusals, s.refusals(), "requests that deploy/rbac does not allow")
	})
	return s
}

func (s *scenario) join(start func() (*apiServer, error)) *apiServer {
	server, err := start()
	require.NoError(s, err)
	if _, joined := s.auditStart[server]; !joined {
		info, err := os.Stat(server.auditLog)
		require.NoError(s, err)
		s.auditStart[server] = info.Size()
		s.addNamespace(server, s.id)
		s.addNamespace(server, s.namespace)
	}
	return server
}

func (s *scenario) addNamespace(on *apiServer, name string) {
	require.NoError(s, on.Create(s.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
}

// name makes a name the scenario's own, and short undoes that.
func (s *scenario) name(short string) string { return s.id + "-" + short }
func (s *scenario) short(name string) string { return strings.TrimPrefix(name, s.id+"-") }

// await polls on the test's own goroutine, so that the condition may use require.
func (s *scenario) await(what string, condition func() bool) {
	s.Helper()
	deadline := time.Now().Add(harness.Patience)
	for pause := 2 * time.Millisecond; !condition(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(pause)
	}
}
