package loop

import (
	"context"
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/internal/ask"
	"github.com/operator-verdict/verdict/clients/internal/logging"
	"github.com/operator-verdict/verdict/clients/internal/metrics"
	"github.com/operator-verdict/verdict/internal/object"
)

// adapterAfterConflict is longer than a loop's pause, since each try is a whole reconcile of the operator's.
const adapterAfterConflict = time.Second

// Writer stores changes for an adapter inside an operator's own reconcile. Its zero value is ready.
type Writer struct {
	mu sync.Mutex
	// failures has the objects whose last write failed.
	failures map[client.ObjectKey]failures
}

// failures counts an object's failed writes in a row that had one cause.
type failures struct {
	cause string
	count int
	last  time.Time
}

// Destination says where an adapter's write goes, and where a failure is reported.
type Destination struct {
	Decision string
	Client   client.Client
	// Events may be nil. Regarding is the object that gets them.
	Events    events.EventRecorder
	Regarding client.Object
}

// Write counts a decision and stores its change. A conflict is not an error: it returns
// how long the caller should wait before it tries again, which is otherwise zero.
func (w *Writer) Write(ctx context.Context, to Destination, change clients.Change) (time.Duration, error) {
	ask.Count(to.Decision, change.Decision)
	exportFailures(to.Decision)
	subject := change.Decision.GetSubject()
	key := client.ObjectKey{Namespace: subject.GetNamespace(), Name: subject.GetName()}
	err := change.Write(ctx, to.Client)
	if err == nil {
		w.forget(key)
		if change.After != nil {
			metrics.Writes.WithLabelValues(to.Decision).Inc()
		}
		return 0, nil
	}
	if ctx.Err() != nil {
		return 0, err
	}

	cause := failureCause(err)
	inARow := w.countFailure(key, cause)
	reportAt := 1
	if cause == causeConflict {
		reportAt = lastingConflicts
	}
	if inARow >= reportAt {
		metrics.WriteFailures.WithLabelValues(to.Decision, cause).Inc()
	}
	if inARow == reportAt {
		logging.From(ctx).Error(err, "The write failed", "object", object.Name(change.After))
		Emit(to.Events, to.Regarding, change.After, corev1.EventTypeWarning,
			reasonWriteFailed, writeFailedNote+err.Error())
	}
	if cause == causeConflict {
		return conflictPause(adapterAfterConflict, inARow), nil
	}
	return 0, err
}

func (w *Writer) forget(key client.ObjectKey) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.failures, key)
}

// countFailure returns how many writes in a row have now failed for the cause.
func (w *Writer) countFailure(key client.ObjectKey, cause string) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failures == nil {
		w.failures = map[client.ObjectKey]failures{}
	}
	// An adapter is not told when an object is deleted.
	maps.DeleteFunc(w.failures, func(_ client.ObjectKey, f failures) bool { return time.Since(f.last) > idleLimit })
	count := 1
	if earlier := w.failures[key]; earlier.cause == cause {
		count = earlier.count + 1
	}
	w.failures[key] = failures{cause: cause, count: count, last: time.Now()}
	return count
}
