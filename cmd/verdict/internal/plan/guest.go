package plan

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/clients/node"
	"github.com/operator-verdict/verdict/cmd/verdict/internal/plain"
	"github.com/operator-verdict/verdict/internal/fault"
	"github.com/operator-verdict/verdict/internal/kinds"
)

// guestNamespace returns the control plane namespace in which to look for a kind.
// Nodes and node classes do not say which guest they belong to.
func (r *run) guestNamespace(of kinds.Kind) (string, error) {
	if r.Namespace != "" {
		return r.Namespace, nil
	}
	for _, kind := range []kinds.Kind{kinds.Machine, kinds.HostedControlPlane} {
		if found := r.in.namespaces(kind); len(found) > 1 {
			return "", fault.BadInput("the input has %ss in %d namespaces (%s), and Nodes and node classes belong to one guest cluster; name it with --control-plane-namespace",
				kind.Kind, len(found), some(found))
		}
	}
	return strings.Join(r.in.namespaces(of), ""), nil
}

func some(names []string) string {
	const most = 5
	if len(names) > most {
		names = append(names[:most:most], "...")
	}
	return strings.Join(names, ", ")
}

func in(namespace string) string {
	if namespace == "" {
		return ""
	}
	return " in namespace " + namespace
}

func (r *run) nodes(ctx context.Context) error {
	nodes := r.in.all(kinds.Node)
	namespace, err := r.guestNamespace(kinds.Machine)
	if len(nodes) == 0 && len(r.in.all(kinds.Machine)) > 0 {
		r.notef("the input has Machines and no Nodes; add the guest cluster's to see which get the label")
	}
	if err != nil && len(nodes) == 0 {
		return nil
	} else if err != nil {
		return r.report(err)
	}

	facts := node.Facts{Namespace: namespace, Nodes: nodes, Machines: r.in.inNamespace(kinds.Machine, namespace), MachineSets: r.in.inNamespace(kinds.MachineSet, namespace)}
	if controlPlanes := r.in.inNamespace(kinds.HostedControlPlane, namespace); len(controlPlanes) == 1 {
		facts.ControlPlane = controlPlanes[0]
	} else if len(nodes) > 0 && (len(controlPlanes) > 1 || r.in.isBroken(kinds.HostedControlPlane, client.ObjectKey{Namespace: namespace})) {
		r.notef("the Nodes are decided without the labels of their HostedControlPlane, which could not be used, so an override may be missed")
	}
	switch {
	case len(nodes) > 0 && len(facts.Machines) == 0:
		r.notef("the input has Nodes and no Machines%s; add the management cluster's, with their MachineSets", in(namespace))
	case len(nodes) > 0 && len(facts.MachineSets) == 0:
		r.notef("the input has Machines and no MachineSets%s; add the management cluster's", in(namespace))
	}
	r.withholdNodes(&facts)
	changes, err := node.Decide(ctx, r.Conn, facts)
	for _, change := range changes {
		r.plan.Rows = append(r.plan.Rows, Row{Name: "node", Change: change})
	}
	return r.report(err)
}

// withholdNodes leaves out what a broken Machine or MachineSet may be about.
func (r *run) withholdNodes(facts *node.Facts) {
	withheld := map[string]bool{}
	withhold := func(machine client.Object) {
		name, _, _ := unstructured.NestedString(machine.(*unstructured.Unstructured).Object, "status", "nodeRef", "name")
		withheld[name] = true
	}
	for _, machine := range r.in.broken[kinds.Machine.GroupKind] {
		if machine.GetNamespace() == facts.Namespace {
			withhold(machine)
		}
	}
	for _, set := range r.in.broken[kinds.MachineSet.GroupKind] {
		required, _, _ := unstructured.NestedStringMap(set.(*unstructured.Unstructured).Object, "spec", "selector", "matchLabels")
		facts.Machines = slices.DeleteFunc(facts.Machines, func(machine client.Object) bool {
			doubtful := set.GetNamespace() == facts.Namespace && labels.ValidatedSetSelector(required).Matches(labels.Set(machine.GetLabels()))
			if doubtful {
				withhold(machine)
			}
			return doubtful
		})
	}
	if r.in.isLost(kinds.MachineSet, "") { // There is no telling what it selects.
		for _, machine := range facts.Machines {
			withhold(machine)
		}
		facts.Machines = nil
	}
	before := len(facts.Nodes)
	facts.Nodes = slices.DeleteFunc(slices.Clone(facts.Nodes), func(n client.Object) bool { return withheld[n.GetName()] })
	if left := before - len(facts.Nodes); left > 0 {
		r.notef("%s left undecided, as a Machine or MachineSet could not be used", plain.Count(left, "Node"))
	}
}
