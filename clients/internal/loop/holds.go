package loop

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/clients/internal/logging"
	"github.com/operator-verdict/verdict/clients/internal/metrics"
	"github.com/operator-verdict/verdict/internal/fault"
)

// quietFor keeps one bad replica among good ones from being announced with each call.
const quietFor = time.Minute

// Holds tracks what is waiting for an answer, so that an outage is announced once
// rather than for each of a thousand nodes. Its zero value is ready.
type Holds struct {
	mu        sync.Mutex
	held      map[client.ObjectKey]bool
	announced time.Time
	// started is when the present outage began.
	started time.Time
}

// Observe takes the outcome of asking about a key. It logs the start and the end
// of an outage, and says whether to announce its start.
func (h *Holds) Observe(ctx context.Context, decision string, key client.ObjectKey, err error) (announce bool) {
	metrics.Register()
	h.mu.Lock()
	defer h.mu.Unlock()
	before := len(h.held)
	defer func() { metrics.Holding.WithLabelValues(decision).Add(float64(len(h.held) - before)) }()

	cause := fault.HoldCause(err)
	if cause == "" {
		delete(h.held, key)
		if before > 0 && len(h.held) == 0 {
			logging.From(ctx).Info("No longer holding")
		}
		return false
	}
	metrics.Holds.WithLabelValues(decision, cause).Inc()
	if h.held == nil {
		h.held = map[client.ObjectKey]bool{}
	}
	h.held[key] = true
	if before > 0 {
		return false
	}
	h.started = time.Now()
	logging.From(ctx).Info("Holding: nothing is changed until there is an answer", "cause", err.Error())
	if time.Since(h.announced) < quietFor {
		return false
	}
	h.announced = time.Now()
	return true
}

// Pause is when to ask again during an outage that stops nothing. Each pass is a whole
// reconcile of the operator's, so the pause grows with the outage, from seconds to a minute.
func (h *Holds) Pause() time.Duration {
	h.mu.Lock()
	defer h.mu.Unlock()
	return wait.Jitter(min(max(time.Since(h.started)/4, 2*time.Second), time.Minute), 0.5)
}
