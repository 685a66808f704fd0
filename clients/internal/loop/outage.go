package loop

import (
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/internal/logging"
	"github.com/operator-verdict/verdict/clients/internal/metrics"
	"github.com/operator-verdict/verdict/internal/fault"
)

const (
	// quietFor is the least time between two announcements. Without it, one bad replica among
	// good ones would start a new outage with each call.
	quietFor = time.Minute
	// idleLimit is how long an adapter's failure is remembered without another call. It exceeds the
	// 1,000 seconds that controller-runtime waits at most after an error.
	idleLimit = 20 * time.Minute
)

// Outage tracks the keys that have no usable answer, so that an outage is announced once
// rather than for each of a thousand nodes. Its zero value is ready.
type Outage struct {
	mu        sync.Mutex
	waiting   map[client.ObjectKey]bool
	started   time.Time
	announced time.Time
	// firstDenied is when the service first denied a call of this outage, and is zero until then.
	firstDenied time.Time
	// idle ends an adapter's outage once the adapter is no longer called.
	idle   *time.Timer
	closed bool
}

// Report records the outcome of an adapter's call, and announces a new outage with an Event
// on the object, unless the recorder is nil.
func (o *Outage) Report(ctx context.Context, decision string, to events.EventRecorder, about client.Object, err error) {
	// One key stands for all objects, since an adapter is not told when one is deleted.
	announce := o.record(ctx, decision, client.ObjectKey{}, err)
	if announce {
		Emit(to, about, nil, corev1.EventTypeWarning, reasonOutage, outageNote+err.Error())
	}
	if clients.IsHold(err) {
		o.endWhenIdle(decision)
	}
}

// endWhenIdle keeps the gauge from outliving the operator's controller, or its last object.
func (o *Outage) endWhenIdle(decision string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.idle != nil {
		o.idle.Reset(idleLimit)
		return
	}
	o.idle = time.AfterFunc(idleLimit, func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.forgetWaiting(decision)
	})
}

// close takes the waiting keys off the gauge, and ignores passes that end later.
func (o *Outage) close(decision string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.forgetWaiting(decision)
	o.closed = true
}

// forgetWaiting needs the lock to be held.
func (o *Outage) forgetWaiting(decision string) {
	metrics.Holding.WithLabelValues(decision).Sub(float64(len(o.waiting)))
	clear(o.waiting)
}

// record notes the outcome of asking about a key, and logs the start and the end of an outage.
// It returns true if the caller should announce the start.
func (o *Outage) record(ctx context.Context, decision string, key client.ObjectKey, err error) (announce bool) {
	metrics.Register()
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return false
	}
	before := len(o.waiting)
	defer func() { metrics.Holding.WithLabelValues(decision).Add(float64(len(o.waiting) - before)) }()

	cause := fault.HoldCause(err)
	if cause == "" {
		delete(o.waiting, key)
		if before > 0 && len(o.waiting) == 0 {
			logging.From(ctx).Info("No longer holding")
		}
		return false
	}
	metrics.Holds.WithLabelValues(decision, cause).Inc()
	if o.waiting == nil {
		o.waiting = map[client.ObjectKey]bool{}
	}
	o.waiting[key] = true
	if before == 0 {
		o.firstDenied = time.Time{}
	}
	if o.firstDenied.IsZero() && errors.Is(err, clients.ErrDenied) {
		o.firstDenied = time.Now()
	}
	if before > 0 {
		return false
	}
	o.started = time.Now()
	logging.From(ctx).Info("Holding: nothing is changed until there is an answer", "cause", err.Error())
	if time.Since(o.announced) < quietFor {
		return false
	}
	o.announced = time.Now()
	return true
}

// Pause is when an adapter should ask again during the outage. Each try is a whole reconcile
// of the operator's, so the pause grows with the outage, from seconds to a minute.
func (o *Outage) Pause() time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	return pauseSince(o.started)
}

// Requeue is clients.Requeue for an error that was recorded, except that it backs off from a
// denial that lasts. Only a person can end that, while a service that is away may be back at any moment.
func (o *Outage) Requeue(err error) (reconcile.Result, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !errors.Is(err, clients.ErrDenied) || o.firstDenied.IsZero() {
		return clients.Requeue(err)
	}
	return reconcile.Result{RequeueAfter: pauseSince(o.firstDenied)}, nil
}

func pauseSince(start time.Time) time.Duration {
	pause := max(time.Since(start)/4, 2*time.Second)
	return wait.Jitter(min(pause, time.Minute), 0.5)
}
