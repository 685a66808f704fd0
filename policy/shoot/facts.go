package shoot

import (
	"fmt"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/policy/internal/rule"
)

const (
	strategyManual = "ManualInPlaceUpdate"
	strategyAuto   = "AutoInPlaceUpdate"
	// maxPools bounds the work of one call, which is pools times pending rollouts.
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
		hashPools(shoot, &v, func(*verdictv1.WorkerPool, string, []string) {}) // The error then names every bad field.
	}
	return v.Err()
}

// inPlacePools says which in-place pools the Worker has yet to bring up to date.
type inPlacePools struct {
	manual      map[string]bool
	anyOutdated bool
}

func (p inPlacePools) outdatedManual(name string) bool { return p.manual[name] }

func readPools(shoot *verdictv1.Shoot, reached map[string]string, t *rule.Trace) (inPlacePools, error) {
	var v contract.Violations
	var pools inPlacePools
	hashPools(shoot, &v, func(pool *verdictv1.WorkerPool, hash string, parts []string) {
		name, hashed := pool.GetName(), ""
		if t != nil {
			hashed = fmt.Sprintf("%q", parts)
		}
		if !t.Check("the pool is outdated", hash != reached[name], "pool", name, "strategy", pool.GetUpdateStrategy(), "hash", hash, "Worker's hash", reached[name], "hashed", hashed) {
			return
		}
		pools.anyOutdated = true
		if pool.GetUpdateStrategy() == strategyManual {
			if pools.manual == nil {
				pools.manual = map[string]bool{}
			}
			pools.manual[name] = true
		}
	})
	return pools, v.Err()
}
