package node

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/internal/loop"
)

func (c *reconciler) pass(ctx context.Context, key client.ObjectKey) (loop.Target, []loop.Step, error) {
	facts, err := c.read(ctx, key)
	var regarding loop.Target
	switch {
	case err != nil || len(facts.Nodes)+len(facts.Machines) == 0:
		return regarding, nil, err
	case len(facts.Nodes) > 0:
		regarding = loop.Target{Object: facts.Nodes[0], Cluster: c.Guest}
	default:
		regarding = loop.Target{Object: facts.Machines[0], Cluster: c.Management}
	}

	changes, err := Decide(ctx, c.Conn, facts)
	steps := make([]loop.Step, len(changes))
	for i, change := range changes {
		steps[i] = loop.Step{Change: change, Cluster: c.Guest, Intent: intent(change)}
		if change.Decision.GetSubject().GetKind() != "Machine" {
			continue
		}
		stored, versionErr := c.inStoredVersion(ctx, change)
		if versionErr != nil {
			return regarding, nil, versionErr
		}
		steps[i].Change = stored
		steps[i].Cluster = c.Management
	}
	return regarding, steps, err
}

// inStoredVersion makes a change to a Machine's labels go through the version in which Machines
// are stored. HyperShift may run no conversion webhook, and a write through another version
// then erases the fields that only the stored one has.
func (c *reconciler) inStoredVersion(ctx context.Context, change clients.Change) (clients.Change, error) {
	if change.After == nil {
		return change, nil
	}
	stored, err := c.machines.Stored(ctx, c.Management.GetConfig(), c.Management.GetHTTPClient())
	if err != nil {
		return change, err
	}
	change.Before = labelsOnly(change.Before, stored)
	change.After = labelsOnly(change.After, stored)
	return change, nil
}

func labelsOnly(o client.Object, kind schema.GroupVersionKind) client.Object {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(kind)
	u.SetNamespace(o.GetNamespace())
	u.SetName(o.GetName())
	u.SetUID(o.GetUID())
	u.SetResourceVersion(o.GetResourceVersion())
	u.SetLabels(o.GetLabels())
	return u
}

// intent tells a write that was undone from one under a newer policy, and from one to a
// new Node of the same name. Not by the revision: replicas that disagree under one
// serial take turns, and that must count as a fight.
func intent(change clients.Change) string {
	if change.After == nil {
		return ""
	}
	return fmt.Sprintln(change.After.GetUID(), change.Policy.GetSerial(), change.Decision.GetMessage())
}

// read gathers the objects of one key through the indexes, whatever the size of the cluster.
func (c *reconciler) read(ctx context.Context, key client.ObjectKey) (facts Facts, err error) {
	facts.Namespace = c.Namespace
	if facts.Nodes, facts.Machines, err = c.subjects(ctx, key); err != nil {
		return facts, err
	}
	var wanted []string
	for _, machine := range facts.Machines {
		wanted = append(wanted, marks(machine.GetLabels())...)
	}
	slices.Sort(wanted)
	for _, mark := range slices.Compact(wanted) {
		sets, err := c.list(ctx, c.sets, byMark, mark)
		if err != nil {
			return facts, err
		}
		facts.MachineSets = append(facts.MachineSets, sets...)
	}
	if served := c.controlPlanes.Load(); served != nil {
		controlPlanes, err := served.List(ctx, c.Management.GetCache(), client.InNamespace(c.Namespace))
		if err != nil || len(controlPlanes) == 0 {
			return facts, err
		}
		facts.ControlPlane = slices.MinFunc(controlPlanes, func(a, b client.Object) int { return strings.Compare(a.GetName(), b.GetName()) })
	}
	return facts, nil
}

func (c *reconciler) subjects(ctx context.Context, key client.ObjectKey) (nodes, machines []client.Object, err error) {
	if key.Namespace != "" {
		machine, err := c.machines.Get(ctx, c.Management.GetCache(), key)
		if machine == nil || nodeOf(machine) != "" {
			return nil, nil, err // Once it has a node, the node's key covers it.
		}
		return nil, []client.Object{machine}, nil
	}
	node, err := c.nodes.Get(ctx, c.Guest.GetCache(), key)
	if err != nil {
		return nil, nil, err
	}
	if node != nil {
		nodes = []client.Object{node}
	}
	machines, err = c.list(ctx, c.machines, byNode, key.Name)
	return nodes, machines, err
}
