package scenarios

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
)

// A reconciler backs off from a fourth write that is like the three before it.
const pastFreeWrites = 5

func TestOneLabelAfterAnotherFromThePolicyIsNoFight(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	i := nodeIncident(s)
	file := s.writePolicy("", "serial: 1")
	i.happen()
	s.runConfigOperator(s.connect("--policy", file), 100*time.Millisecond)
	for n := range pastFreeWrites {
		s.writePolicy(file, fmt.Sprintf("serial: %d\nnode: {labels: {example.com/mirror: m%d}}", 2+n, n))
		i.labelled.await(field{"metadata", "labels", "example.com/mirror"}, fmt.Sprint("m", n))
	}
	assert.Empty(t, s.events("VerdictBackingOff"))
}

// inTurn sends each call to the next of its connections.
type inTurn struct {
	grpc.ClientConnInterface
	all   []grpc.ClientConnInterface
	calls atomic.Int64
}

func (c *inTurn) Invoke(ctx context.Context, method string, args, reply any, opts ...grpc.CallOption) error {
	return c.all[int(c.calls.Add(1))%len(c.all)].Invoke(ctx, method, args, reply, opts...)
}

func TestReplicasThatDisagreeUnderOneSerialAreAFight(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	nodeIncident(s).happen()
	replicas := &inTurn{}
	for _, mirror := range []string{"near", "far"} {
		file := s.writePolicy("", "node: {labels: {example.com/mirror: "+mirror+"}}")
		replicas.all = append(replicas.all, s.connect("--policy", file))
	}
	s.runConfigOperator(replicas, 50*time.Millisecond)
	s.awaitEvent("VerdictBackingOff")
	assert.LessOrEqual(t, len(s.writes()), 3)
}

func TestOneNodeAfterAnotherOfTheSameNameIsNoFight(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	i := nodeIncident(s)
	i.happen()
	i.run(s.connect())
	for range pastFreeWrites {
		i.awaitFix()
		require.NoError(t, s.guest.Delete(t.Context(), i.labelled.get()))
		s.node("alder")
	}
	i.awaitFix()
	assert.Empty(t, s.events("VerdictBackingOff"))
}

func TestOneEditAfterAnotherToANodeClassIsNoFight(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	controlPlane := s.controlPlane()
	setVersions(controlPlane, "4.21.5", "Completed 4.21.5")
	class := s.nodeClass("following")
	conn := s.connect()
	s.runKarpenterOperator(conn, nil)
	for n := range pastFreeWrites {
		s.await("the conditions to follow the generation", func() bool { return len(s.writes()) > n })
		class.patch("spec: {tags: {edit: e%d}}", n)
	}
	assert.Empty(t, s.events("VerdictBackingOff"))
}

func TestAFightOverAStatusEndsThoughTheRestOfTheWriteKeepsFailing(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	shoot, worker := s.rotatingShoot("fern")
	finishPool(worker, "cpu")
	failing := &failingWrites{target: "fern", times: math.MaxInt64}
	s.runGardenlet(s.connect(), failing.wrap)
	for range 3 {
		shoot.await(inPlaceUpdates, absent)
		shoot.patch("status: {inPlaceUpdates: {pendingWorkerUpdates: {manualInPlaceUpdate: [cpu]}}}")
	}
	s.awaitEvent("VerdictBackingOff")
	assert.Len(t, s.writes(), 3)
}
