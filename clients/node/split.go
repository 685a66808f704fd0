package node

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/transport"
)

// A call stays well within the service's limits, with room for its MachineSets and for traces.
const (
	objectsPerCall = 10_000
	bytesPerCall   = transport.MaxRequestBytes / 4
)

// split cuts a request into calls. A node stays with its Machines, and each call
// has only the sets that may select one of its own.
func split(whole *verdictv1.DecideNodeLabelsRequest) []*verdictv1.DecideNodeLabelsRequest {
	var calls []*verdictv1.DecideNodeLabelsRequest
	var size int
	next := func() *verdictv1.DecideNodeLabelsRequest {
		if n := len(calls); n == 0 || size > bytesPerCall || len(calls[n-1].GetNodes())+len(calls[n-1].GetMachines()) >= objectsPerCall {
			calls = append(calls, &verdictv1.DecideNodeLabelsRequest{
				Labels: whole.GetLabels(), ControlPlaneNamespace: whole.GetControlPlaneNamespace(), Platform: whole.GetPlatform(),
			})
			size = 0
		}
		return calls[len(calls)-1]
	}
	add := func(call *verdictv1.DecideNodeLabelsRequest, machine *verdictv1.Machine) {
		call.Machines, size = append(call.Machines, machine), size+proto.Size(machine)
	}

	byNode := map[string][]*verdictv1.Machine{}
	for _, machine := range whole.GetMachines() {
		byNode[machine.GetNodeName()] = append(byNode[machine.GetNodeName()], machine)
	}
	for _, node := range whole.GetNodes() {
		call := next()
		call.Nodes, size = append(call.Nodes, node), size+proto.Size(node)
		for _, machine := range byNode[node.GetName()] {
			add(call, machine)
		}
		delete(byNode, node.GetName())
	}
	for _, machine := range whole.GetMachines() {
		if _, left := byNode[machine.GetNodeName()]; left {
			add(next(), machine)
		}
	}

	for _, call := range calls {
		call.MachineSets = setsFor(call.GetMachines(), whole.GetMachineSets())
	}
	return calls
}

func setsFor(machines []*verdictv1.Machine, sets []*verdictv1.MachineSet) []*verdictv1.MachineSet {
	present := map[string]bool{}
	for _, machine := range machines {
		for _, mark := range marks(machine.GetLabels()) {
			present[mark] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(sets), func(set *verdictv1.MachineSet) bool {
		return !present[requiredMark(set.GetSelector().GetMatchLabels())]
	})
}

// anyMachine is the mark that every Machine has.
const anyMachine = "*"

// marks are what a Machine can be looked up by: each of its labels.
func marks(machineLabels map[string]string) []string {
	all := []string{anyMachine}
	for key, value := range machineLabels {
		all = append(all, key+"="+value)
	}
	return all
}

// requiredMark is one mark that every Machine of a set has. It narrows the
// candidates and decides nothing. The cluster's name, which all share, comes last.
func requiredMark(matchLabels map[string]string) string {
	mark := anyMachine
	for _, key := range slices.Sorted(maps.Keys(matchLabels)) {
		if key != "cluster.x-k8s.io/cluster-name" || mark == anyMachine {
			mark = key + "=" + matchLabels[key]
		}
	}
	return mark
}
