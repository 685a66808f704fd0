// Package loop is what the reconcilers share: what to do with an answer, and
// without one. A reconciler only says how to get from a key to its changes.
package loop

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/internal/metrics"
)

const defaultResync = 3 * time.Minute

// Target is an object with the cluster that it lives in.
type Target struct {
	Object  client.Object
	Cluster cluster.Cluster
}

// Pass reads a key's objects and asks about them. It returns the object that Events
// about the pass belong on, which is nil if the key has none any more. It may
// return steps beside an error.
type Pass func(ctx context.Context, key client.ObjectKey) (Target, []Step, error)

// Loop reconciles one decision.
type Loop struct {
	Decision  string
	WatchOnly bool
	Resync    time.Duration
	Pass      Pass
	// Options are the operator's, and may be nil.
	Options *controller.Options
	// Clusters are those that the objects of its passes live in.
	Clusters []cluster.Cluster
	// QuietOutages keeps the Event about an outage off the objects, for those that tenants read.
	QuietOutages bool

	controller controller.Controller
	recorders  map[cluster.Cluster]events.EventRecorder
	holds      Holds
	memory     memory
}

// Reconcile implements reconcile.Reconciler.
func (l *Loop) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	ctx, span := otel.Tracer("verdict").Start(ctx, "reconcile "+l.Decision,
		trace.WithAttributes(attribute.String("k8s.namespace.name", request.Namespace), attribute.String("k8s.object.name", request.Name)))
	defer span.End()

	key := request.NamespacedName
	regarding, steps, err := l.Pass(ctx, key)
	if err != nil {
		span.RecordError(err)
	}
	if ctx.Err() != nil {
		return reconcile.Result{}, ctx.Err()
	}
	announce := l.holds.Observe(ctx, l.Decision, key, err)
	if announce && !l.QuietOutages {
		l.event(regarding, nil, corev1.EventTypeWarning, ReasonHolding, HoldingNote(err))
	}
	if clients.IsHold(err) {
		return clients.Requeue(err) // Nothing is written, not even the steps that have an answer.
	}
	if regarding.Object == nil && err == nil {
		l.memory.forget(l.Decision, key)
		return reconcile.Result{}, nil
	}

	state := l.memory.recall(key)
	defer l.memory.keep(l.Decision, key, state)
	next, err := NextResync(l.Resync), l.reportBadInput(ctx, regarding, state, err)
	for _, step := range steps {
		again, stepErr := l.take(ctx, regarding, step, state)
		if err = errors.Join(err, stepErr); again > 0 {
			next = min(next, again)
		}
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: next}, nil
}

// NextResync is when to ask about a quiet object again, so that a new policy reaches it.
func NextResync(every time.Duration) time.Duration {
	if every <= 0 {
		every = defaultResync
	}
	return wait.Jitter(every, 0.5)
}

// reportBadInput says so once and returns nil for it: a retry cannot help, and a change to the object brings an event.
func (l *Loop) reportBadInput(ctx context.Context, regarding Target, state *keyState, err error) error {
	if !errors.Is(err, clients.ErrBadInput) {
		return err
	}
	metrics.BadInputs.WithLabelValues(l.Decision).Inc()
	if state.isNews("bad input", err.Error()) {
		log.FromContext(ctx).Error(err, "The object cannot be decided on")
		l.event(regarding, nil, corev1.EventTypeWarning, reasonBadInput, err.Error())
	}
	return nil
}
