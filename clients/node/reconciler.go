package node

import (
	"context"
	"errors"
	"time"

	"google.golang.org/grpc"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/operator-verdict/verdict/clients/internal/loop"
	"github.com/operator-verdict/verdict/internal/kinds"
	"github.com/operator-verdict/verdict/internal/object"
)

// Reconciler labels the nodes of one guest cluster as soon as their Machines are linked.
type Reconciler struct {
	Conn grpc.ClientConnInterface
	// Management has the Machines and Guest the Nodes. Each is the manager, or was added to it.
	Management, Guest cluster.Cluster
	// Namespace is the guest's control plane namespace in Management.
	Namespace string

	// WatchOnly logs and counts differences, and writes nothing, not even Events.
	WatchOnly bool
	// Resync is how often a quiet node is asked about again, plus up to half. The default is three minutes.
	Resync time.Duration
}

const (
	byNode = "verdict.node"
	byMark = "verdict.mark"
)

// reconciler has two sorts of key: a Node's, which has no namespace, and that of
// a Machine without a node yet, which some policies label.
type reconciler struct {
	Reconciler
	nodes, machines, sets kinds.Served
	// controlPlanes is nil where Cluster API runs without HyperShift.
	controlPlanes *kinds.Served
}

// SetupWithManager adds the controller with its watches and indexes.
func (r Reconciler) SetupWithManager(mgr manager.Manager) error {
	if r.Conn == nil || r.Management == nil || r.Guest == nil || r.Namespace == "" {
		return errors.New("node.Reconciler needs Conn, Management, Guest and Namespace")
	}
	c := &reconciler{Reconciler: r}
	if err := c.findKinds(); err != nil {
		return err
	}
	if err := errors.Join(
		loop.Index(r.Management, c.machines, byNode, func(machine client.Object) []string { return []string{nodeOf(machine)} }),
		loop.Index(r.Management, c.machines, byMark, func(machine client.Object) []string { return marks(machine.GetLabels()) }),
		loop.Index(r.Management, c.sets, byMark, func(set client.Object) []string { return []string{markOf(set)} }),
	); err != nil {
		return err
	}
	sources := []source.Source{
		loop.Watch[loop.OnlyLabels](r.Guest, c.nodes, "", loop.Itself),
		// The Node registers before its Machine names it, and has no event when that happens.
		loop.Watch[machineView](r.Management, c.machines, r.Namespace, func(_ context.Context, machine client.Object) ([]client.ObjectKey, error) {
			return []client.ObjectKey{keyOf(machine)}, nil
		}),
		loop.Watch[setView](r.Management, c.sets, r.Namespace, func(ctx context.Context, set client.Object) ([]client.ObjectKey, error) {
			return c.keysWithMark(ctx, markOf(set))
		}),
	}
	if c.controlPlanes != nil {
		sources = append(sources, loop.Watch[loop.OnlyLabels](r.Management, *c.controlPlanes, r.Namespace,
			func(ctx context.Context, _ client.Object) ([]client.ObjectKey, error) {
				return c.keysWithMark(ctx, anyMachine)
			}))
	}
	l := &loop.Loop{Decision: "node", WatchOnly: r.WatchOnly, Resync: r.Resync, Pass: c.pass}
	return l.Start(mgr, sources...)
}

func (c *reconciler) findKinds() (err error) {
	management := c.Management.GetClient()
	if c.nodes, err = kinds.Node.In(c.Guest.GetClient()); err != nil {
		return err
	}
	if c.machines, err = kinds.Machine.In(management); err != nil {
		return err
	}
	if c.sets, err = kinds.MachineSet.In(management); err != nil {
		return err
	}
	controlPlanes, err := kinds.HostedControlPlane.In(management)
	if err == nil {
		c.controlPlanes = &controlPlanes
	} else if !meta.IsNoMatchError(err) {
		return err
	}
	return nil
}

// nodeOf and markOf leave it to the pass to report a malformed object.
func nodeOf(machine client.Object) string {
	view, _ := object.Read[machineView](machine)
	return view.Status.NodeRef.Name
}

func markOf(set client.Object) string {
	view, err := object.Read[setView](set)
	if err != nil {
		return anyMachine
	}
	return requiredMark(view.Spec.Selector.MatchLabels)
}

func keyOf(machine client.Object) client.ObjectKey {
	if node := nodeOf(machine); node != "" {
		return client.ObjectKey{Name: node}
	}
	return client.ObjectKeyFromObject(machine)
}

func (c *reconciler) list(ctx context.Context, kind kinds.Served, index, value string) ([]client.Object, error) {
	return kind.List(ctx, c.Management.GetCache(), client.InNamespace(c.Namespace), client.MatchingFields{index: value})
}

func (c *reconciler) keysWithMark(ctx context.Context, mark string) ([]client.ObjectKey, error) {
	machines, err := c.list(ctx, c.machines, byMark, mark)
	keys := make([]client.ObjectKey, len(machines))
	for i, machine := range machines {
		keys[i] = keyOf(machine)
	}
	return keys, err
}
