package node

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller"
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
	// Options, if set, are the controller's, such as its number of workers.
	Options *controller.Options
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
	// indexed says that those three are found and have their indexes.
	indexed atomic.Bool
	// controlPlanes is nil while their API is not served, as where Cluster API runs without HyperShift.
	controlPlanes atomic.Pointer[kinds.Served]
}

// SetupWithManager adds the controller with its watches and indexes. It waits for an API that is not served yet.
func (r Reconciler) SetupWithManager(mgr manager.Manager) error {
	if r.Conn == nil || r.Management == nil || r.Guest == nil || r.Namespace == "" {
		return errors.New("node.Reconciler needs Conn, Management, Guest and Namespace")
	}
	c := &reconciler{Reconciler: r}
	l := &loop.Loop{
		Decision: "node", WatchOnly: r.WatchOnly, Resync: r.Resync, Options: r.Options,
		Pass: c.pass, Clusters: []cluster.Cluster{r.Management, r.Guest},
	}
	if err := l.Start(mgr, c.sources); err != nil {
		return err
	}
	return l.WatchWhenServed(mgr, c.controlPlaneSource)
}

func (c *reconciler) sources() ([]source.Source, error) {
	if err := c.findKinds(); err != nil {
		return nil, err
	}
	machineNode := func(machine client.Object) []string { return []string{nodeOf(machine)} }
	machineMarks := func(machine client.Object) []string { return marks(machine.GetLabels()) }
	setMark := func(set client.Object) []string { return []string{markOf(set)} }
	err := errors.Join(
		loop.Index(c.Management, c.machines, byNode, machineNode),
		loop.Index(c.Management, c.machines, byMark, machineMarks),
		loop.Index(c.Management, c.sets, byMark, setMark),
	)
	if err != nil {
		return nil, err
	}
	// Passes that ran before this would miss the control plane's overrides.
	if _, err := c.findControlPlanes(); err != nil && !meta.IsNoMatchError(err) {
		return nil, err
	}
	c.indexed.Store(true)

	ofMachine := func(_ context.Context, machine client.Object) ([]client.ObjectKey, error) {
		return []client.ObjectKey{keyOf(machine)}, nil
	}
	ofSet := func(ctx context.Context, set client.Object) ([]client.ObjectKey, error) {
		return c.keysWithMark(ctx, markOf(set))
	}
	return []source.Source{
		loop.Watch[loop.OnlyMetadata](c.Guest, c.nodes, "", loop.Itself),
		// The Node registers before its Machine names it, and has no event when that happens.
		loop.Watch[machineView](c.Management, c.machines, c.Namespace, ofMachine),
		loop.Watch[setView](c.Management, c.sets, c.Namespace, ofSet),
	}, nil
}

func (c *reconciler) controlPlaneSource() ([]source.Source, error) {
	controlPlanes, err := c.findControlPlanes()
	if err != nil {
		return nil, err
	}
	everyMachine := func(ctx context.Context, _ client.Object) ([]client.ObjectKey, error) {
		if !c.indexed.Load() {
			return nil, nil // Each Machine has an event of its own once their API is served.
		}
		return c.keysWithMark(ctx, anyMachine)
	}
	return []source.Source{loop.Watch[controlPlaneView](c.Management, controlPlanes, c.Namespace, everyMachine)}, nil
}

func (c *reconciler) findControlPlanes() (kinds.Served, error) {
	controlPlanes, err := kinds.HostedControlPlane.In(c.Management.GetClient())
	if err == nil {
		c.controlPlanes.Store(&controlPlanes)
	}
	return controlPlanes, err
}

func (c *reconciler) findKinds() error {
	var err error
	c.nodes, err = kinds.Node.In(c.Guest.GetClient())
	if err != nil {
		return err
	}
	c.machines, err = kinds.Machine.In(c.Management.GetClient())
	if err != nil {
		return err
	}
	c.sets, err = kinds.MachineSet.In(c.Management.GetClient())
	return err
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
