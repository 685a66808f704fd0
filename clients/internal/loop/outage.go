package loop

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/clients/internal/logging"
	"github.com/operator-verdict/verdict/clients/internal/metrics"
	"github.com/operator-verdict/verdict/internal/fault"
)

// quietFor is the least time between two announcements. Without it, one bad replica among
// good ones would start a new outage with each call.
const quietFor = time.Minute

// Outage tracks the keys that have no usable answer, so that an outage is announced once
// rather than for each of a thousand nodes. Its zero value is ready.
type Outage struct {
	mu        sync.Mutex
	waiting   map[client.ObjectKey]bool
	started   time.Time
	announced time.Time
}

// Report records the outcome of an adapter's call, and announces a new outage with an Event
// on the object, unless the recorder is nil.
func (o *Outage) Report(ctx context.Context, decision string, to events.EventRecorder, about client.Object, err error) {
	// One key stands for all objects, since an adapter is not told when one is deleted.
	announce := o.record(ctx, decision, client.ObjectKey{}, err)
	if announce {
		Emit(to, about, nil, corev1.EventTypeWarning, reasonOutage, outageNote+err.Error())
	}
}

// record notes the outcome of asking about a key, and logs the start and the end of an outage.
// It returns true if the caller should announce the start.
func (o *Outage) record(ctx context.Context, decision string, key client.ObjectKey, err error) (announce bool) {
	metrics.Register()
	o.mu.Lock()
	defer o.mu.Unlock()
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
	pause := max(time.Since(o.started)/4, 2*time.Second)
	return wait.Jitter(min(pause, time.Minute), 0.5)
}
