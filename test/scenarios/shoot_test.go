package scenarios

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var bothShootWrites = []string{"patch shoots/fern/status", "patch shoots/fern"}

func TestShootEndsWithOneReconcileRequested(t *testing.T) {
	t.Parallel()
	for name, target := range map[string]string{
		"when the status write fails":     "status",
		"when the annotation write fails": "fern",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScenario(t)
			shoot, worker := s.rotatingShoot("fern")
			conn := s.connect()
			failing := &failingWrites{target: target, times: 2}
			s.runGardenlet(conn, failing.wrap)
			conn.awaitReason(0, "fern", "ManualPoolsPending")

			finishPool(worker, "cpu")

			shoot.await(operation, "reconcile")
			conn.settle(shoot, "fern")
			assert.EqualValues(t, 2, failing.failed.Load())
			assert.Equal(t, absent, shoot.read(inPlaceUpdates))
			assert.Equal(t, bothShootWrites, s.writes())
			assert.Equal(t, "fern", s.awaitEvent("ReconcileDue").Regarding.Name)
		})
	}

	t.Run("when the client restarts between the two", func(t *testing.T) {
		t.Parallel()
		s := newScenario(t)
		shoot, worker := s.rotatingShoot("fern")
		conn := s.connect()
		failing := &failingWrites{target: "fern", times: math.MaxInt64}
		stop := s.runGardenlet(conn, failing.wrap)
		finishPool(worker, "cpu")
		s.await("the second write", func() bool { return failing.failed.Load() > 0 })
		stop()
		assert.Equal(t, absent, shoot.read(inPlaceUpdates), "nothing says any more that a pool was pending")
		assert.Equal(t, absent, shoot.read(operation))

		s.runGardenlet(conn, nil)

		shoot.await(operation, "reconcile")
		conn.settle(shoot, "fern")
		assert.Equal(t, bothShootWrites, s.writes())
	})
}

func TestShootNeitherLoopsNorLosesAPoolThatFinishesMidRun(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	shoot, worker := s.rotatingShoot("fern")
	s.standInForGardener(shoot)
	generations := shoot.history(generation)
	conn := s.connect()
	s.runGardenlet(withoutRetryAfter{conn}, nil)

	finishPool(worker, "cpu")
	s.await("a request", func() bool { return shoot.read(generation) != "1" })
	conn.settle(shoot, "fern")
	assert.Equal(t, absent, shoot.read(operation))
	require.Equal(t, []string{"1", "2"}, generations(),
		"the annotation is gone and the rotation is due, yet one request is enough")

	shoot.patch("status: {observedGeneration: 2, lastOperation: {state: Processing}, " +
		"inPlaceUpdates: {pendingWorkerUpdates: {manualInPlaceUpdate: [gpu]}}}")
	conn.settle(shoot, "fern")
	finishPool(worker, "gpu")
	shoot.await(inPlaceUpdates, absent)
	conn.settle(shoot, "fern")
	assert.Equal(t, []string{"1", "2"}, generations(), "a run is under way")

	shoot.patch("status: {lastOperation: {state: Succeeded}}")
	shoot.await(generation, "3")

	shoot.patch("status: {observedGeneration: 3, credentials: {rotation: {certificateAuthorities: {phase: Prepared}}}}")
	conn.settle(shoot, "fern")
	assert.Equal(t, []string{"1", "2", "3"}, generations())
	assert.Equal(t, slices.Concat(bothShootWrites, bothShootWrites), s.writes())
}
