package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

var managedLabel = field{"metadata", "labels", "managed.hypershift.openshift.io." + syncerKey}

// runThroughMachines starts the node reconciler under a policy that labels Machines.
func (s *scenario) runThroughMachines() *tap {
	conn := s.connect("--policy", s.writePolicy("", "node: {through: machine}"))
	s.runConfigOperator(conn, never, "config-operator-through-machines")
	return conn
}

func TestNodeIsLabelledItselfOnceItsMachinesLabelsWereCopied(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	s.machineSet(s.namespace, "workers")
	joined := s.node("alder", `metadata: {annotations: {hypershift.openshift.io/labelsSynced: "true"}}`)
	joining := s.node("birch")
	link(s.machine(s.namespace, "workers", "m1"), joined)
	link(s.machine(s.namespace, "workers", "m2"), joining)

	conn := s.runThroughMachines()

	joined.await(syncerLabel, "true")
	conn.settle(joining, "birch")
	assert.Equal(t, absent, joining.read(syncerLabel), "HyperShift has yet to copy its Machine's labels")

	// HyperShift read the Machine just before it was labelled.
	joining.patch(`metadata: {annotations: {hypershift.openshift.io/labelsSynced: "true"}}`)
	joining.await(syncerLabel, "true")
}

func TestMachineKeepsTheFieldsOfItsStoredVersionWhenItIsLabelled(t *testing.T) {
	t.Parallel()
	s := scenarioOn(t, guestServer, unconvertedServer)
	drainTimeout := field{"spec", "nodeDrainTimeout"}
	const olderFields = "spec: {nodeDrainTimeout: 10m, infrastructureRef: {apiVersion: example.com/v1}}"
	s.machineSet(s.namespace, "workers")
	machine := s.machine(s.namespace, "workers", "m1")
	machine.patch(olderFields)

	s.runThroughMachines()

	machine.await(managedLabel, "true")
	assert.Equal(t, "10m", machine.read(drainTimeout))
	assert.Equal(t, "example.com/v1", machine.read(field{"spec", "infrastructureRef", "apiVersion"}))

	throughNewer := object{s, s.management, machine.created.DeepCopy()}
	throughNewer.created.SetAPIVersion("cluster.x-k8s.io/v1beta2")
	throughNewer.patch("spec: {infrastructureRef: {apiGroup: example.com}}")
	assert.Equal(t, absent, machine.read(drainTimeout), "a write through the newer version does erase it")
}
