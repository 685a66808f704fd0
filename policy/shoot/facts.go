package shoot

import (
	"fmt"
	"slices"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/policy/internal/rule"
)

const (
	strategyManual = "ManualInPlaceUpdate"
	strategyAuto   = "AutoInPlaceUpdate"
	// maxPools bounds the work of one call, which is pools times the items of the Shoot's lists.
	maxPools = 1000
)

type rotation struct {
	*verdictv1.Rotation
	name, field string
}

// rotations are in the order in which their times go into the hash.
func rotations(shoot *verdictv1.Shoot) [2]rotation {
	return [2]rotation{
		{shoot.GetCaRotation(), "CA", "shoot.ca_rotation"},
		{shoot.GetServiceAccountKeyRotation(), "service account key", "shoot.service_account_key_rotation"},
	}
}

// validate leaves the pools' settings to readPools: they matter only for a Shoot in scope.
func validate(request *verdictv1.DecideShootRequest) error {
	var v contract.Violations
	shoot := request.GetShoot()
	v.Require("shoot.name", shoot.GetName())
	if len(shoot.GetPools()) > maxPools {
		v.Addf("shoot.pools", "has more than the limit of %d items", maxPools)
	}
	for i, pool := range shoot.GetPools() {
		if pool.GetName() == "" {
			v.Addf(fmt.Sprintf("shoot.pools[%d].name", i), "is required")
		}
	}
	for _, r := range rotations(shoot) {
		if at := r.GetLastInitiationTime(); at != nil && !at.IsValid() {
			v.Addf(r.field+".last_initiation_time", "is not a valid time")
		}
		for i, rollout := range r.GetPendingRollouts() {
			if at := rollout.GetLastInitiationTime(); at != nil && !at.IsValid() {
				v.Addf(fmt.Sprintf("%s.pending_rollouts[%d].last_initiation_time", r.field, i), "is not a valid time")
			}
		}
	}
	if v.Err() != nil && len(shoot.GetPools()) <= maxPools {
		readPools(shoot, nil, &v, nil) // The error then names every bad field.
	}
	return v.Err()
}

func inPlace(pool *verdictv1.WorkerPool) bool {
	return pool.GetUpdateStrategy() == strategyManual || pool.GetUpdateStrategy() == strategyAuto
}

// inPlacePools says which in-place pools the Worker has yet to bring up to date. It
// need know that only of the pools in the manual list, and of all after a forced update.
type inPlacePools struct {
	manual      []string
	anyOutdated bool
}

func (p inPlacePools) outdatedManual(name string) bool { return slices.Contains(p.manual, name) }

// readPools checks every in-place pool. A hash costs more than all the rest of the
// rule, so it computes only those that the answer depends on, or that a trace shows.
func readPools(shoot *verdictv1.Shoot, reached map[string]string, v *contract.Violations, t *rule.Trace) inPlacePools {
	var pools inPlacePools
	for i, pool := range shoot.GetPools() {
		if !inPlace(pool) {
			continue
		}
		k := readKubernetes(shoot, i, v)
		matters := shoot.GetOperation() == operationForce || slices.Contains(shoot.GetPendingManualPools(), pool.GetName())
		if (matters || t != nil) && outdated(pool, hashParts(shoot, pool, k), reached[pool.GetName()], t) {
			pools.anyOutdated = true
			if pool.GetUpdateStrategy() == strategyManual {
				pools.manual = append(pools.manual, pool.GetName())
			}
		}
	}
	return pools
}

func outdated(pool *verdictv1.WorkerPool, parts []string, reached string, t *rule.Trace) bool {
	wanted, hashed := hash(parts), ""
	if t != nil {
		hashed = fmt.Sprintf("%q", parts)
	}
	return t.Check("the pool is outdated", wanted != reached,
		"pool", pool.GetName(), "strategy", pool.GetUpdateStrategy(), "hash", wanted, "Worker's hash", reached, "hashed", hashed)
}
