package loop

import (
	"cmp"
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/internal/ask"
	"github.com/operator-verdict/verdict/clients/internal/metrics"
)

// Step is a change with where to make it.
type Step struct {
	clients.Change
	Cluster cluster.Cluster
	// Intent is equal for two writes that aim at the same state. If empty, the decision's message stands in.
	Intent string
}

// version is the resourceVersion that was read, and empty for an object to be created.
func (s Step) version() string {
	if s.Before == nil {
		return ""
	}
	return s.Before.GetResourceVersion()
}

func (s Step) intent() string {
	return cmp.Or(s.Intent, s.Decision.GetMessage())
}

// AfterConflict is when an operator's own reconcile should try again, so that its cache can catch up.
const AfterConflict = time.Second

// Write counts a decision and stores its change, for an adapter inside an operator's own reconcile.
// A conflict is not an error: the caller tries again after AfterConflict.
func Write(ctx context.Context, decision string, change clients.Change, to client.Client) (conflict bool, err error) {
	ask.Count(decision, change.Decision)
	err = change.Write(ctx, to)
	if isConflict(err) {
		return true, nil
	}
	if err == nil && change.After != nil {
		metrics.Writes.WithLabelValues(decision).Inc()
	}
	return false, err
}

// isConflict says whether someone else changed or created the object after it was read.
func isConflict(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
