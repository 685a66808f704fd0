package loop

import (
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/internal/metrics"
)

// The causes of a failed write, as its metric labels them.
const (
	causeConflict  = "conflict"
	causeForbidden = "forbidden"
	causeInvalid   = "invalid"
	causeDropped   = "dropped"
	causeOther     = "other"
)

const (
	// lastingConflicts is the number of conflicts in a row that is a failure. Fewer are a cache that lags.
	lastingConflicts     = 5
	longestConflictPause = time.Minute
)

func failureCause(err error) string {
	switch {
	case isConflict(err):
		return causeConflict
	case errors.Is(err, clients.ErrDropped):
		return causeDropped
	case apierrors.IsForbidden(err), apierrors.IsUnauthorized(err):
		return causeForbidden
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
		return causeInvalid
	default:
		return causeOther
	}
}

// exportFailures starts each series at zero, so that Prometheus sees the first failure as an increase.
func exportFailures(decision string) {
	for _, cause := range []string{causeConflict, causeForbidden, causeInvalid, causeDropped, causeOther} {
		metrics.WriteFailures.WithLabelValues(decision, cause)
	}
}

// isConflict says whether someone else changed or created the object after it was read.
func isConflict(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }

// conflictPause doubles the first pause with each further conflict in a row.
func conflictPause(first time.Duration, inARow int) time.Duration {
	const mostDoublings = 10
	return min(first<<min(inARow-1, mostDoublings), longestConflictPause)
}
