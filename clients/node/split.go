package node

import (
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
	calls := batches{whole: whole}
	byNode := map[string][]*verdictv1.Machine{}
	for _, machine := range whole.GetMachines() {
		byNode[machine.GetNodeName()] = append(byNode[machine.GetNodeName()], machine)
	}
	for _, node := range whole.GetNodes() {
		calls.add([]*verdictv1.Node{node}, byNode[node.GetName()]...)
		delete(byNode, node.GetName())
	}
	for _, machine := range whole.GetMachines() {
		if _, left := byNode[machine.GetNodeName()]; left {
			calls.add(nil, machine)
		}
	}
	for _, call := range calls.requests {
		call.MachineSets = setsFor(call.GetMachines(), whole.GetMachineSets())
	}
	return calls.requests
}

// batches collects the calls that a request is cut into.
type batches struct {
	whole    *verdictv1.DecideNodeLabelsRequest
	requests []*verdictv1.DecideNodeLabelsRequest
	// objects and bytes measure the last request.
	objects, bytes int
}

// add puts objects together into the last request, or into a new one if that is full.
func (b *batches) add(nodes []*verdictv1.Node, machines ...*verdictv1.Machine) {
	if len(b.requests) == 0 || b.bytes > bytesPerCall || b.objects >= objectsPerCall {
		b.requests = append(b.requests, &verdictv1.DecideNodeLabelsRequest{
			Labels:                b.whole.GetLabels(),
			ControlPlaneNamespace: b.whole.GetControlPlaneNamespace(),
			Platform:              b.whole.GetPlatform(),
		})
		b.objects = 0
		b.bytes = 0
	}
	last := b.requests[len(b.requests)-1]
	last.Nodes = append(last.Nodes, nodes...)
	last.Machines = append(last.Machines, machines...)
	b.objects += len(nodes) + len(machines)
	b.bytes += proto.Size(&verdictv1.DecideNodeLabelsRequest{Nodes: nodes, Machines: machines})
}

// setsFor leaves out the sets that require a label which none of the Machines has.
func setsFor(machines []*verdictv1.Machine, sets []*verdictv1.MachineSet) []*verdictv1.MachineSet {
	present := map[label]bool{}
	for _, machine := range machines {
		for key, value := range machine.GetLabels() {
			present[label{key, value}] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(sets), func(set *verdictv1.MachineSet) bool {
		for key, value := range set.GetSelector().GetMatchLabels() {
			if !present[label{key, value}] {
				return true
			}
		}
		return false
	})
}
