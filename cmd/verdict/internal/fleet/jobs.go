// Package fleet connects the commands to live clusters, and finds which decisions
// those clusters allow.
package fleet

import (
	"slices"

	"github.com/operator-verdict/verdict/clients/secret"
	"github.com/operator-verdict/verdict/internal/kinds"
)

// Role is a part that a cluster plays. One cluster can play them all.
type Role string

// The roles.
const (
	Management Role = "management"
	Guest      Role = "guest"
	Garden     Role = "garden"
	Seed       Role = "seed"
)

// Roles lists them.
var Roles = []Role{Management, Guest, Garden, Seed}

// Job is a decision as one reconciler makes it.
type Job struct {
	Decision string
	// Component is set for secret, which has a job for each.
	Component secret.Component
	Needs     []Need
	// Wants are read if their API is there.
	Wants []Need
}

// Need is a kind that a job lists and watches.
type Need struct {
	Role Role
	Kind *kinds.Kind
	// PerGuest kinds are read in the control plane namespace only, if one is named.
	PerGuest bool
}

// Name is the job's in messages.
func (j Job) Name() string {
	if j.Component != "" {
		return j.Decision + " for the " + string(j.Component)
	}
	return j.Decision
}

// ForOneGuest says whether the job reads a guest cluster, and so needs its control plane namespace.
func (j Job) ForOneGuest() bool {
	return slices.ContainsFunc(j.Needs, func(n Need) bool { return n.Role == Guest })
}

// Jobs lists them.
func Jobs() []Job {
	controlPlanes := Need{Management, &kinds.HostedControlPlane, true}
	return []Job{
		{Decision: "release", Needs: []Need{{Guest, &kinds.NodeClass, false}, controlPlanes}, Wants: []Need{{Guest, &kinds.NodeClaim, false}}},
		{Decision: "node", Needs: []Need{{Management, &kinds.Machine, true}, {Management, &kinds.MachineSet, true}, {Guest, &kinds.Node, false}}, Wants: []Need{controlPlanes}},
		{Decision: "shoot", Needs: []Need{{Garden, &kinds.Shoot, false}, {Seed, &kinds.Worker, false}}},
		{Decision: "secret", Component: secret.ControlPlaneOperator, Needs: []Need{controlPlanes}},
		{Decision: "secret", Component: secret.HyperShiftOperator, Needs: []Need{{Management, &kinds.HostedCluster, false}}},
	}
}

// Decisions names those that have a job.
func Decisions() []string {
	var names []string
	for _, job := range Jobs() {
		names = append(names, job.Decision)
	}
	return slices.Compact(names)
}
