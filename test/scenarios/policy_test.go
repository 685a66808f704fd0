package scenarios

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/sidecar"
	"github.com/operator-verdict/verdict/internal/testutil/testdns"
	"github.com/operator-verdict/verdict/test/internal/harness"
)

// load calls the service from several goroutines until stop is called.
func (r *renderer) load(conn *tap) (stop func()) {
	done, cancel := context.WithTimeout(r.s.Context(), 5*harness.Patience)
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for tick := time.Tick(5 * time.Millisecond); done.Err() == nil; <-tick {
				_, _ = sidecar.Decide(r.s.Context(), conn, r.fresh("load"), r.facts) // The tap has the outcome.
			}
		})
	}
	r.s.Cleanup(callers.Wait)
	return func() {
		cancel()
		callers.Wait()
	}
}

func TestPolicyChangeOnTwoReplicasRollsADeploymentOnce(t *testing.T) {
	t.Parallel()
	const before = "serial: 1"
	const after = "serial: 2\nsidecar: {mode: container}"
	s := scenarioAt(t, "1.34")
	earlyFile := s.writePolicy("", before)
	lateFile := s.writePolicy("", before)
	early := s.serve("--policy", earlyFile)
	host, port, err := net.SplitHostPort(early.Addr)
	require.NoError(t, err)
	sibling := strings.Replace(host, "127.1.", "127.2.", 1)
	harness.Serve(t, "--listen", net.JoinHostPort(sibling, port), "--policy", lateFile)
	target := testdns.Start(t, host, sibling).Target(port)
	conn := s.dial(target, clients.WithInsecure())
	others := s.dial(target, clients.WithInsecure())
	r := s.renderer(conn)
	stopLoad := r.load(others)
	r.mustPass("ledger")
	require.Equal(t, "native", placement(r.stored("ledger")))

	s.writePolicy(earlyFile, after)
	s.await("the early replica's policy to be applied", func() bool {
		r.mustPass("ledger")
		return placement(r.stored("ledger")) == "container"
	})
	for range 20 { // Every other call reaches the late replica first.
		require.NotNil(t, r.mustPass("ledger").Decision)
	}
	s.writePolicy(lateFile, after)
	s.await("both replicas to agree", func() bool {
		for range 3 {
			if r.mustPass("ledger").Decision == nil {
				return false
			}
		}
		return true
	})
	stopLoad()

	assert.Equal(t, "container", placement(r.stored("ledger")))
	assert.EqualValues(t, 2, r.stored("ledger").Generation)
	require.NotEmpty(t, others.since(0))
	assert.Empty(t, slices.DeleteFunc(append(conn.since(0), others.since(0)...), func(c call) bool {
		return c.err == nil || errors.Is(c.err, clients.ErrStalePolicy)
	}), "every call is answered, though the client sets the late replica's answers aside")
}

func TestPolicyChangeReachesANodeThatHasNoEvent(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	i := nodeIncident(s)
	file := s.writePolicy("", "serial: 1")
	i.happen()
	s.runConfigOperator(s.connect("--policy", file), 200*time.Millisecond)
	i.awaitFix()

	s.writePolicy(file, "serial: 2\nnode: {labels: {"+syncerKey+`: "true", example.com/mirror: near}}`)

	i.labelled.await(field{"metadata", "labels", "example.com/mirror"}, "near")
	assert.Equal(t, "true", i.labelled.read(syncerLabel))
}

func TestPolicyOverrideFollowsTheControlPlanesLabels(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	i := nodeIncident(s)
	controlPlane := s.controlPlane()
	i.happen()
	file := s.writePolicy("", "overrides: [{name: canary, selector: {matchLabels: {stage: canary}}, "+
		"node: {labels: {example.com/mirror: near}}}]")
	conn := s.connect("--policy", file)
	mirror := field{"metadata", "labels", "example.com/mirror"}
	s.runConfigOperator(conn, never)
	i.awaitFix()
	conn.settle(i.labelled, i.subject)
	assert.Equal(t, absent, i.labelled.read(mirror))

	controlPlane.patch("metadata: {labels: {stage: canary}}")

	i.labelled.await(mirror, "near")
}
