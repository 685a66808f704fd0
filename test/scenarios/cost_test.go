package scenarios

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
)

// askedAbout names the subjects of the calls after the first n, each once.
func (t *tap) askedAbout(n int) []string {
	subjects := map[string]string{}
	for _, c := range t.since(n) {
		maps.Copy(subjects, c.reasons)
	}
	return slices.Sorted(maps.Keys(subjects))
}

func TestEventCostsCallsOnlyForTheNodesThatItConcerns(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	s.machineSet(s.namespace, "workers")
	metal := s.machineSet(s.namespace, "metal", inPlace)
	nodes := map[string]object{}
	machines := map[string]object{}
	for name, pool := range map[string]string{
		"alder": "metal",
		"birch": "metal",
		"cedar": "workers",
		"fir":   "workers",
		"hazel": "workers",
		"larch": "workers",
	} {
		nodes[name] = s.node(name)
		machines[name] = s.machine(s.namespace, pool, "of-"+name)
		link(machines[name], nodes[name])
	}
	conn := s.connect()
	s.runConfigOperator(conn, never)
	for _, name := range []string{"cedar", "fir", "hazel", "larch"} {
		nodes[name].await(syncerLabel, "true")
	}
	for _, name := range slices.Sorted(maps.Keys(nodes)) {
		conn.settle(nodes[name], name)
	}

	start := conn.count()
	nodes["cedar"].patch(`status: {conditions: [{type: Ready, status: "True"}]}`)
	machines["fir"].patch("status: {phase: Running}")
	conn.settle(machines["larch"], "larch")
	conn.settle(nodes["larch"], "larch")
	assert.Equal(t, []string{"larch"}, conn.askedAbout(start),
		"a heartbeat costs nothing, and a Node's or a Machine's labels cost that node")

	metal.patch("metadata: {annotations: null}")
	nodes["alder"].await(syncerLabel, "true")
	nodes["birch"].await(syncerLabel, "true")
	conn.settle(nodes["larch"], "larch")
	assert.Equal(t, []string{"alder", "birch", "larch"}, conn.askedAbout(start), "a MachineSet costs its own nodes")

	for _, c := range conn.since(start) {
		request := c.request.(*verdictv1.DecideNodeLabelsRequest)
		assert.Len(t, request.GetNodes(), 1)
		assert.Len(t, request.GetMachines(), 1)
		assert.Len(t, request.GetMachineSets(), 1)
	}
}

func TestEventCostsCallsOnlyForTheShootThatItConcerns(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	moss, _ := s.rotatingShoot("moss")
	fern, worker := s.rotatingShoot("fern")
	conn := s.connect()
	s.runGardenlet(conn, nil)
	conn.settle(moss, "moss")
	conn.settle(fern, "fern")

	start := conn.count()
	moss.patch("status: {lastOperation: {progress: 40}}")
	finishPool(worker, "cpu")
	fern.await(operation, "reconcile")
	conn.settle(fern, "fern")

	assert.Equal(t, []string{"fern"}, conn.askedAbout(start))
}
