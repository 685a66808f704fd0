package loop

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/clients/internal/metrics"
	"github.com/operator-verdict/verdict/internal/fault"
)

const writeFailed = "Warning VerdictWriteFailed The decision could not be written: "

var errDenied = fault.New(fault.ErrDenied, nil, "verdict refused the caller")

func (f *fixture) failures(cause string) int {
	return f.metric(metrics.WriteFailures.WithLabelValues(f.loop.Decision, cause))
}

// adapterWrite writes the Node a as an adapter does.
func (f *fixture) adapterWrite(w *Writer) (time.Duration, error) {
	regarding, steps, err := f.pass(f.t.Context(), client.ObjectKey{Name: "a"})
	require.NoError(f.t, err)
	to := Destination{Decision: f.loop.Decision, Client: f.client, Events: f.recorder, Regarding: regarding.Object}
	return w.Write(f.t.Context(), to, steps[0].Change)
}

func TestEachRefusedWriteIsCountedAndTheFirstHasAnEvent(t *testing.T) {
	for cause, refusal := range map[string]error{
		"forbidden": apierrors.NewForbidden(corev1.Resource("nodes"), "a", assert.AnError),
		"invalid":   apierrors.NewBadRequest("no"),
		"other":     apierrors.NewInternalError(assert.AnError),
	} {
		t.Run(cause, func(t *testing.T) {
			f := newFixture(t)
			f.patchErr = refusal
			want := []string{writeFailed + "writing Node a: " + refusal.Error()}
			for range 3 {
				_, err := f.tryReconcile("a")
				require.ErrorIs(t, err, refusal)
			}
			assert.Equal(t, want, f.drainEvents())
			assert.Equal(t, 3, f.failures(cause))
			assert.Equal(t, 1, f.metric(metrics.Differing))

			var w Writer
			for range 3 {
				_, err := f.adapterWrite(&w)
				require.ErrorIs(t, err, refusal)
			}
			assert.Equal(t, want, f.drainEvents())
			assert.Equal(t, 6, f.failures(cause))

			f.patchErr = nil
			f.reconcile("a")
			assert.Zero(t, f.metric(metrics.Differing))
		})
	}
}

func TestATenantIsNotToldTheWordsOfARefusal(t *testing.T) {
	f := newFixture(t)
	f.loop.QuietOutages = true
	f.patchErr = apierrors.NewBadRequest("the seed's secret name")
	_, err := f.tryReconcile("a")
	require.Error(t, err)
	assert.Equal(t, []string{writeFailed + `the cause is "invalid", and the operator's log says more`}, f.drainEvents())
}

func TestConflictsInARowBackOffAndAreReportedFromTheFifth(t *testing.T) {
	f := newFixture(t)
	f.cached = f.node("a")
	f.undo()
	var pauses []int64
	for range 12 {
		pauses = append(pauses, f.reconcile("a").Milliseconds())
	}
	assert.Equal(t, []int64{100, 200, 400, 800, 1600, 3200, 6400, 12800, 25600, 51200, 60000, 60000}, pauses)
	assert.Equal(t, 8, f.failures("conflict"))
	assert.Len(t, f.drainEvents(), 1)

	f.cached = f.node("a")
	f.reconcile("a")
	assert.Equal(t, 100*time.Millisecond, f.reconcile("a"), "a write that is stored ends the row")
}

func TestAnAdaptersConflictsBackOffToo(t *testing.T) {
	f := newFixture(t)
	f.cached = f.node("a")
	f.undo()
	var w Writer
	seconds := func() int {
		pause, err := f.adapterWrite(&w)
		require.NoError(t, err)
		return int(pause.Seconds())
	}
	for _, want := range []int{1, 2, 4, 8, 16, 32, 60, 60} {
		assert.Equal(t, want, seconds())
	}
	assert.Equal(t, 4, f.failures("conflict"))
	assert.Len(t, f.drainEvents(), 1)

	f.cached = f.node("a")
	assert.Zero(t, seconds())
	assert.Equal(t, 1, seconds(), "a write that is stored ends the row")
}

func TestALastingDenialBacksOffAndAnAbsentServiceDoesNot(t *testing.T) {
	f := newFixture(t)
	f.edit = nil
	f.passErr = errDenied
	assert.InDelta(t, 2.5, f.reconcile("a").Seconds(), 0.5)
	f.loop.outage.firstDenied = time.Now().Add(-time.Hour)
	assert.InDelta(t, 75, f.reconcile("a").Seconds(), 15)

	f.passErr = errAway
	assert.InDelta(t, 2.5, f.reconcile("a").Seconds(), 0.5)

	f.passErr = nil
	f.reconcile("a")
	f.passErr = errDenied
	assert.InDelta(t, 2.5, f.reconcile("a").Seconds(), 0.5, "a new denial starts afresh")
}

func TestAWriteThatTheTypeDropsIsNotApplied(t *testing.T) {
	f := newFixture(t)
	f.edit = func(*corev1.Node) {} // This is what is left of an edit to a field that the type lacks.
	for range 5 {
		assert.InDelta(t, 75, f.reconcile("a").Minutes(), 15, "a retry cannot help")
	}
	want := writeFailed + "writing Node a: the Go type *v1.Node drops all that the decision changes"
	assert.Equal(t, []string{want}, f.drainEvents())
	assert.Zero(t, f.metric(metrics.Writes))
	assert.Equal(t, 5, f.failures("dropped"))
}

func TestAStoppedLoopTakesOnlyItsOwnShareOffTheGauges(t *testing.T) {
	staying := newFixture(t)
	stopping := newFixture(t)
	differAndHold := func(f *fixture, name string) {
		f.loop.WatchOnly = true
		for _, err := range []error{nil, errAway} {
			f.passErr = err
			f.reconcile(name)
		}
	}
	differAndHold(staying, "a")
	differAndHold(stopping, "a")
	require.Equal(t, 2, staying.metric(metrics.Holding))
	require.Equal(t, 2, staying.metric(metrics.Differing))

	stopped, stop := context.WithCancel(t.Context())
	stop()
	require.NoError(t, stopping.loop.releaseGauges(stopped))
	differAndHold(stopping, "b") // A pass may still be under way.

	assert.Equal(t, 1, staying.metric(metrics.Holding))
	assert.Equal(t, 1, staying.metric(metrics.Differing))
}

func TestAnAdapterThatIsNoLongerCalledStopsHolding(t *testing.T) {
	f := newFixture(t)
	var outage Outage
	outage.Report(t.Context(), f.loop.Decision, nil, f.node("a"), errAway)
	require.Equal(t, 1, f.metric(metrics.Holding))

	require.True(t, outage.idle.Reset(0), "the timer runs")

	assert.Eventually(t, func() bool { return f.metric(metrics.Holding) == 0 }, time.Minute, time.Millisecond)
}
