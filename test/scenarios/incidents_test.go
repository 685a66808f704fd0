package scenarios

import (
	"github.com/stretchr/testify/assert"
	"google.golang.org/grpc"

	"github.com/operator-verdict/verdict/clients/secret"
)

// incident is a decision's objects just before the event that calls for a write.
type incident struct {
	// run starts the operator.
	run func(grpc.ClientConnInterface)
	// labelled and subject are for tap.settle.
	labelled object
	subject  string
	// happen causes the event, and awaitFix waits for what it calls for.
	happen, awaitFix func()
	// writes is all that the fix takes, and reason that of its Event.
	writes []string
	reason string
	// ofTenant says that a tenant reads the object's Events, so a hold is only logged.
	ofTenant bool
}

// awaitHold waits for the operator to say that it holds, for a cause that matches a pattern.
func (i incident) awaitHold(cause string) {
	s := i.labelled.s
	s.Helper()
	s.awaitLog("Holding: nothing is changed.*" + cause)
	if !i.ofTenant {
		assert.Regexp(s, cause, s.awaitEvent("VerdictHolding").Note)
	}
}

var incidents = map[string]func(*scenario) incident{
	"node": nodeIncident, "release": releaseIncident, "shoot": shootIncident, "secret": secretIncident,
}

func nodeIncident(s *scenario) incident {
	s.machineSet(s.namespace, "workers")
	alder := s.node("alder")
	machine := s.machine(s.namespace, "workers", "m1")
	return incident{
		run:      func(conn grpc.ClientConnInterface) { s.runConfigOperator(conn, never) },
		labelled: alder, subject: "alder",
		happen:   func() { link(machine, alder) },
		awaitFix: func() { alder.await(syncerLabel, "true") },
		writes:   []string{"patch nodes/alder"}, reason: "ReplacePool",
	}
}

func releaseIncident(s *scenario) incident { return releaseIncidentOf(s, s.controlPlane()) }

func releaseIncidentOf(s *scenario, controlPlane object) incident {
	setVersions(controlPlane, "4.22.1", "Partial 4.22.1", "Completed 4.21.5")
	class := s.nodeClass("following")
	class.patch(`status:
  version: 4.21.5
  releaseImage: %q
  conditions:
    - {type: VersionResolved, %[2]s}
    - {type: SupportedVersionSkew, %[2]s}`, imageOf("4.21.5"),
		`status: "True", reason: VersionNotSpecified, message: unpinned, observedGeneration: 1, `+
			`lastTransitionTime: "2026-01-01T00:00:00Z"`)
	return incident{
		run:      func(conn grpc.ClientConnInterface) { s.runKarpenterOperator(conn, nil) },
		labelled: controlPlane, subject: "following",
		happen:   func() { setVersions(controlPlane, "4.22.1", "Completed 4.22.1", "Completed 4.21.5") },
		awaitFix: func() { class.await(releaseImage, imageOf("4.22.1")) },
		writes:   []string{"patch openshiftec2nodeclasses/following/status"}, reason: "CompletedRelease",
	}
}

func shootIncident(s *scenario) incident {
	shoot, worker := s.rotatingShoot("fern")
	return incident{
		run:      func(conn grpc.ClientConnInterface) { s.runGardenlet(conn, nil) },
		labelled: shoot, subject: "fern",
		happen:   func() { finishPool(worker, "cpu") },
		awaitFix: func() { shoot.await(operation, "reconcile") },
		writes:   bothShootWrites, reason: "ReconcileDue",
		ofTenant: true,
	}
}

func secretIncident(s *scenario) incident {
	controlPlane := s.controlPlane(s.fixture("azure"), `spec: {pausedUntil: "true"}`)
	s.create(s.management, "secret", s.namespace, diskSecret,
		"stringData: {cloud.conf: outdated, proxy: never-printed}")
	return incident{
		run:      func(conn grpc.ClientConnInterface) { s.runSecretOperator(conn, secret.ControlPlaneOperator) },
		labelled: controlPlane,
		subject:  diskSecret,
		happen:   func() { controlPlane.patch("spec: {pausedUntil: null}") },
		awaitFix: func() {
			awaitValue(s.secret(diskSecret), "cloud.conf", "first-tenant")
			awaitValue(s.secret(fileSecret), "cloud.conf", "first-tenant")
		},
		writes: []string{"patch secrets/azure-disk-csi-config", "create secrets/azure-file-csi-config"},
		reason: "Owner",
	}
}

// allIncidents makes the four happen in one hosted cluster and one Shoot.
func (s *scenario) allIncidents() []incident {
	secrets := secretIncident(s)
	all := []incident{secrets, releaseIncidentOf(s, secrets.labelled), nodeIncident(s), shootIncident(s)}
	for _, i := range all {
		i.happen()
	}
	return all
}
