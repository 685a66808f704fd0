package scenarios

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operator-verdict/verdict/clients/node"
)

// laggingWatches holds back what watches deliver, from the first patch after it is armed until caughtUp is closed.
type laggingWatches struct {
	next           http.RoundTripper
	armed, lagging atomic.Bool
	caughtUp       chan struct{}
}

func (l *laggingWatches) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method == http.MethodPatch && strings.Contains(r.URL.Path, "/nodes/") && l.armed.Load() {
		l.lagging.Store(true)
	}
	response, err := l.next.RoundTrip(r)
	if err == nil && r.URL.Query().Has("watch") {
		response.Body = laggingBody{response.Body, l}
	}
	return response, err
}

type laggingBody struct {
	io.ReadCloser
	lag *laggingWatches
}

func (b laggingBody) Read(data []byte) (int, error) {
	n, err := b.ReadCloser.Read(data)
	if b.lag.lagging.Load() {
		<-b.lag.caughtUp
	}
	return n, err
}

func TestCacheThatLagsIsNotTakenForAnotherController(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	i := nodeIncident(s)
	conn := s.connect()
	i.happen()
	lag := &laggingWatches{caughtUp: make(chan struct{})}
	catchUp := sync.OnceFunc(func() { close(lag.caughtUp) })
	defer catchUp()
	mgr := s.manager(s.user(s.management, "config-operator-management"), s.namespace)
	guest := s.user(s.guest, "config-operator-guest")
	guest.config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		lag.next = next
		return lag
	})
	reconciler := node.Reconciler{
		Conn:       conn,
		Management: mgr,
		Guest:      s.addCluster(mgr, guest),
		Namespace:  s.namespace,
		Resync:     50 * time.Millisecond,
	}
	require.NoError(t, reconciler.SetupWithManager(mgr))
	s.start(mgr)

	for round := range 2 {
		i.awaitFix()
		conn.awaitReason(conn.count(), "alder", "AlreadyLabelled")
		lag.armed.Store(round == 1)
		i.labelled.patch("metadata: {labels: {%s: null}}", syncerKey)
	}
	i.awaitFix()
	for range 2 {
		conn.awaitReason(conn.count(), "alder", "ReplacePool")
	}
	catchUp()

	link(s.machine(s.namespace, "workers", "m2"), s.node("birch"))
	s.await("a later Event", func() bool { return len(s.events("ReplacePool")) == 4 })
	assert.Empty(t, s.events("VerdictBackingOff"), "the third write was not undone")
}
