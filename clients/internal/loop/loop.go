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
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/internal/ask"
	"github.com/operator-verdict/verdict/clients/internal/metrics"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/fault"
	"github.com/operator-verdict/verdict/internal/object"
)

const (
	defaultResync = 3 * time.Minute
	// afterConflict gives the cache time to catch up.
	afterConflict = 100 * time.Millisecond
)

// Target is an object with the cluster that it lives in.
type Target struct {
	Object  client.Object
	Cluster cluster.Cluster
}

// Step is a change with where to make it.
type Step struct {
	clients.Change
	Cluster cluster.Cluster
	// Intent is equal for two writes that aim at the same state. If empty, the decision's message stands in.
	Intent string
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

	holds  Holds
	memory memory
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
	if l.holds.Observe(ctx, l.Decision, key, err) {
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

// take acts on one step, and says when to look again if that is before the resync.
func (l *Loop) take(ctx context.Context, regarding Target, step Step, state *keyState) (time.Duration, error) {
	d := step.Decision
	ask.Count(l.Decision, d)
	subject := d.GetSubject().GetKind() + "/" + d.GetSubject().GetName()
	logger := log.FromContext(ctx).WithValues("subject", subject, "reason", d.GetReason(), "why", d.GetMessage(), "decisionID", step.ID)
	related := step.After
	if step.Before != nil {
		regarding, related = Target{step.Before, step.Cluster}, nil
	}
	rejected := d.GetAction() == verdictv1.Action_ACTION_REJECT
	if rejected && state.isNews("rejected "+subject, d.GetMessage()) {
		logger.Info("Rejected")
		l.event(regarding, related, corev1.EventTypeWarning, d.GetReason(), d.GetMessage())
	}
	if d.GetAction() == verdictv1.Action_ACTION_WAIT && state.isNews("waiting "+subject, d.GetReason()) {
		logger.Info("Waiting")
	}
	if step.After == nil {
		return d.GetRetryAfter().AsDuration(), nil
	}

	diff := object.Diff(step.Before, step.After)
	if l.WatchOnly {
		if state.differs(subject, diff) {
			metrics.Differences.WithLabelValues(l.Decision).Inc()
			logger.Info("The cluster differs from the decision", "differences", diff)
		}
		return 0, nil
	}
	if pause := state.pause(subject, step.intent()); pause > 0 {
		if !state.mayLag(subject, step.version()) && state.differs(subject, nil) {
			metrics.Backoffs.WithLabelValues(l.Decision).Inc()
			logger.Info("Backing off: another controller keeps undoing this write", "for", pause.Round(time.Second).String(), "differences", diff)
			l.event(regarding, related, corev1.EventTypeWarning, reasonBackingOff, "Another controller keeps undoing this write, so verdict backs off: "+d.GetMessage())
		}
		return pause, nil
	}

	err := step.Write(ctx, step.Cluster.GetClient())
	if errors.Is(err, fault.ErrStatusWritten) {
		// It counts, or a fight over the status would go on for as long as the rest fails.
		state.wrote(subject, step.intent())
		metrics.Writes.WithLabelValues(l.Decision).Inc()
		logger.Info("Applied to the status only; the rest is tried again")
	}
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return afterConflict, nil
	} else if err != nil {
		return 0, err
	}
	state.wrote(subject, step.intent())
	state.replaced(subject, step.version())
	metrics.Writes.WithLabelValues(l.Decision).Inc()
	logger.Info("Applied", "changes", diff)
	if !rejected {
		l.event(regarding, related, corev1.EventTypeNormal, d.GetReason(), subject+": "+d.GetMessage())
	}
	return 0, nil
}

// version is the resourceVersion that was read, and empty for an object to be created.
func (s Step) version() string {
	if s.Before == nil {
		return ""
	}
	return s.Before.GetResourceVersion()
}

func (s Step) intent() string {
	if s.Intent != "" {
		return s.Intent
	}
	return s.Decision.GetMessage()
}
