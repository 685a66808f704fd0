package loop

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/internal/ask"
	"github.com/operator-verdict/verdict/clients/internal/metrics"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/fault"
	"github.com/operator-verdict/verdict/internal/object"
)

// afterConflict gives the cache time to catch up.
const afterConflict = 100 * time.Millisecond

// Step is a change with where to make it.
type Step struct {
	clients.Change
	Cluster cluster.Cluster
	// Intent is equal for two writes that aim at the same state. If empty, the decision's message stands in.
	Intent string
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
		l.event(regarding, related, eventType(d), d.GetReason(), subject+": "+d.GetMessage())
	}
	return d.GetRetryAfter().AsDuration(), nil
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
