package scenarios

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/test/internal/harness"
)

func TestOutageDelaysAChangeAndMakesNoOther(t *testing.T) {
	t.Parallel()
	for decision, prepare := range incidents {
		t.Run(decision, func(t *testing.T) {
			t.Parallel()
			s := newScenario(t)
			i := prepare(s)
			service := s.serve()
			conn := s.dial(service.Addr)
			i.run(conn)
			conn.settle(i.labelled, i.subject)

			service.Kill()
			i.happen()
			i.awaitHold("verdict at " + service.Addr)
			conn.settle(i.labelled, i.subject)
			// No event is left to cause this call: it is the client's own requeue.
			unavailable := func(c call) bool { return errors.Is(c.err, clients.ErrUnavailable) }
			conn.awaitCall(conn.count(), "the client to ask again", unavailable)
			assert.Empty(t, s.requests(func(r request) bool { return r.isWrite() && !isBookkeeping(r) }))

			harness.Serve(t, "--listen", service.Addr)
			i.awaitFix()
			s.awaitEvent(i.reason)
			conn.settle(i.labelled, i.subject)
			assert.Equal(t, i.writes, s.writes())
			if i.ofTenant {
				assert.Empty(t, s.events("VerdictHolding"), "its note would show a tenant the service's address")
			} else {
				assert.Len(t, s.events("VerdictHolding"), 1)
			}
		})
	}
}

func TestOutageLeavesAWorkloadThatIsRenderedAfreshItsMinter(t *testing.T) {
	t.Parallel()
	for minor, want := range map[string]string{"1.25": "container", "1.34": "native"} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			s := scenarioAt(t, minor)
			service := s.serve()
			r := s.renderer(s.dial(service.Addr))
			r.mustPass("ledger")
			before := r.stored("ledger")

			service.Kill()
			r.facts.Image = "registry.example/minter:2"
			for range 3 {
				result := r.mustPass("ledger")
				assert.Nil(t, result.Decision)
				assert.InDelta(t, 2500*time.Millisecond, result.RequeueAfter, float64(500*time.Millisecond),
					"the requeue does not grow")
			}
			require.Equal(t, want, placement(r.stored("ledger")))
			assert.Equal(t, before.ResourceVersion, r.stored("ledger").ResourceVersion)
			_, err := r.pass("newcomer")
			require.ErrorIs(t, err, clients.ErrUnavailable, "a new workload has no minter to keep, and waits")
			s.awaitEvent("VerdictHolding")

			harness.Serve(t, "--listen", service.Addr)
			s.await("an answer", func() bool { return r.mustPass("ledger").Decision != nil })
			r.mustPass("newcomer")
			pod := r.stored("ledger").Spec.Template.Spec
			var images []string
			for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
				images = append(images, container.Image)
			}
			assert.ElementsMatch(t, []string{"registry.example/app:1", "registry.example/minter:2"}, images)
			assert.Equal(t, want, placement(r.stored("newcomer")))
			assert.Len(t, s.events("VerdictHolding"), 1)
		})
	}
}
