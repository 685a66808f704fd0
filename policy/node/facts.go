package node

import (
	"context"
	"fmt"
	"slices"

	"google.golang.org/grpc/status"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/fault"
)

// pool is what the rule needs to know about where a Node or Machine belongs. Where
// several names qualify it holds the lowest, so that the order of a list changes no answer.
type pool struct {
	machine    string // empty if no Machine names the node
	set        string // empty if no MachineSet selects it
	inPlaceSet string // empty if none of its sets upgrades in place
	// staleMachine has the node's name in its nodeRef, and belongs to another node of that name.
	staleMachine string
}

func (p *pool) join(other pool) {
	p.machine = lowest(p.machine, other.machine)
	p.set = lowest(p.set, other.set)
	p.inPlaceSet = lowest(p.inPlaceSet, other.inPlaceSet)
}

func lowest(a, b string) string {
	if a == "" || b != "" && b < a {
		return b
	}
	return a
}

// facts has the pool of each node and Machine, in the request's order.
type facts struct{ nodes, machines []pool }

func readFacts(ctx context.Context, request *verdictv1.DecideNodeLabelsRequest) (facts, error) {
	var v fault.Violations
	if len(request.GetNodes()) == 0 && len(request.GetMachines()) == 0 {
		v.Addf("nodes", "name at least one node or Machine")
	}
	requireNames(&v, "nodes", request.GetNodes())
	requireNames(&v, "machines", request.GetMachines())
	requireNames(&v, "machine_sets", request.GetMachineSets())
	sets := newSetIndex(readSets(request.GetMachineSets(), &v))
	if err := v.Err(); err != nil {
		return facts{}, err
	}

	var f facts
	spent := 0
	linked := newLinks()
	for _, machine := range request.GetMachines() {
		if err := ctx.Err(); err != nil {
			return facts{}, status.FromContextError(err).Err()
		}
		found, comparisons := sets.poolOf(machine)
		spent += comparisons
		if spent > maxComparisons {
			v.Addf("machine_sets",
				"matching them takes more than the limit of %d comparisons; send fewer Machines in a call",
				maxComparisons)
			return facts{}, v.Err()
		}
		f.machines = append(f.machines, found)
		linked.add(machine, found)
	}
	for _, node := range request.GetNodes() {
		if err := ctx.Err(); err != nil {
			return facts{}, status.FromContextError(err).Err()
		}
		found, comparisons := linked.poolOf(node)
		spent += comparisons
		if spent > maxComparisons {
			v.Addf("nodes",
				"matching them takes more than the limit of %d comparisons; name each node once", maxComparisons)
			return facts{}, v.Err()
		}
		f.nodes = append(f.nodes, found)
	}
	return f, nil
}

func requireNames[T interface{ GetName() string }](v *fault.Violations, field string, items []T) {
	for i, item := range items {
		if item.GetName() == "" {
			v.Addf(fmt.Sprintf("%s[%d].name", field, i), "is required")
		}
	}
}

// upgradesInPlace reads the annotations that HyperShift sets, even to nothing, on in-place pools only.
func upgradesInPlace(set *verdictv1.MachineSet) bool {
	return slices.Contains(set.GetAnnotationKeys(), "hypershift.openshift.io/nodePoolTargetConfigVersion") ||
		slices.Contains(set.GetAnnotationKeys(), "hypershift.openshift.io/nodePoolCurrentConfigVersion")
}
