package shoot

import (
	"fmt"
	"strings"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/fault"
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
func rotations(shoot *verdictv1.Shoot) []rotation {
	return []rotation{
		{shoot.GetCaRotation(), "CA", "shoot.ca_rotation"},
		{shoot.GetServiceAccountKeyRotation(), "service account key", "shoot.service_account_key_rotation"},
	}
}

// validate leaves the pools' settings to readPools: they matter only for a Shoot in scope.
func validate(request *verdictv1.DecideShootRequest) error {
	var v fault.Violations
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

// poolState is how far the Worker has brought an in-place pool of the spec.
type poolState struct {
	strategy string
	// reported is false if the Worker has no hash for the pool.
	reported bool
	outdated bool
}

// inPlacePools holds the state of each in-place pool by its name.
type inPlacePools map[string]poolState

func readPools(shoot *verdictv1.Shoot, reached map[string]string, v *fault.Violations, t *rule.Trace) inPlacePools {
	pools := inPlacePools{}
	for i, pool := range shoot.GetPools() {
		if !inPlace(pool) {
			continue
		}
		wanted := pool.GetHash()
		hashed := "by the caller"
		if wanted == "" {
			parts := hashParts(shoot, pool, readKubernetes(shoot, i, v))
			wanted = hash(parts)
			if t != nil {
				hashed = fmt.Sprintf("%q", parts)
			}
		}
		have, reported := reached[pool.GetName()]
		outdated := t.Check("the pool is outdated", wanted != have, "pool", pool.GetName(),
			"strategy", pool.GetUpdateStrategy(), "hash", wanted, "Worker's hash", have, "hashed", hashed)
		pools[pool.GetName()] = poolState{strategy: pool.GetUpdateStrategy(), reported: reported, outdated: outdated}
	}
	return pools
}

// prune splits the list of one strategy into the pools that stay on it and those that leave it.
//
// A pool that the spec no longer has under that strategy leaves too. On a confined Shoot that
// may be an edit that has not been rolled out, so there a pool leaves only by reaching its hash.
func (p inPlacePools) prune(listed []string, strategy string, confined bool) (pending, finished []string) {
	for _, name := range listed {
		pool, inSpec := p[name]
		if pool.outdated && (pool.strategy == strategy || confined) || !inSpec && confined {
			pending = append(pending, name)
		} else {
			finished = append(finished, name)
		}
	}
	return pending, finished
}

// updating says whether a pool's nodes have yet to reach its settings. An auto pool
// that the Worker has no hash for is not being updated in place.
func (p inPlacePools) updating() bool {
	for _, pool := range p {
		if pool.outdated && (pool.reported || pool.strategy == strategyManual) {
			return true
		}
	}
	return false
}

// prunesAutoList says whether a version of Gardener takes finished pools off the auto list
// in this step. An older one does that in the Shoot's reconcile.
func prunesAutoList(gardenerVersion string) bool {
	if strings.HasPrefix(gardenerVersion, "v0.0.0") {
		return true // A development build has no version, and counts as the newest.
	}
	major, minor, ok := parseMajorMinor(gardenerVersion)
	return ok && (major > 1 || major == 1 && minor >= 154)
}
