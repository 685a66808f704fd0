package operate

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/fleet"
)

// readiness is started by the manager once its caches have synced, whether or not
// it leads. The service plays no part: an operator runs without it.
type readiness struct {
	sight *sight
	// clusters are those that a job reads.
	clusters map[*fleet.Cluster]bool
	synced   atomic.Bool
}

func newReadiness(sight *sight, clusters *fleet.Clusters, jobs []job) *readiness {
	r := &readiness{sight: sight, clusters: map[*fleet.Cluster]bool{}}
	for _, j := range jobs {
		for _, f := range j.found {
			r.clusters[clusters.ByRole[f.Role]] = true
		}
	}
	return r
}

// Start implements manager.Runnable.
func (r *readiness) Start(ctx context.Context) error {
	r.synced.Store(true)
	probes, ctx := errgroup.WithContext(ctx)
	for c := range r.clusters {
		probes.Go(func() error { return r.sight.probe(ctx, c) })
	}
	return probes.Wait()
}

// NeedLeaderElection is false, or a rollout would wait for ever for its standby.
func (*readiness) NeedLeaderElection() bool { return false }

func (r *readiness) isReady() bool { return r.synced.Load() && !r.sight.isBlind() }
