package shoot

import (
	"context"
	"errors"
	"time"

	"google.golang.org/grpc"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/operator-verdict/verdict/clients/internal/loop"
	"github.com/operator-verdict/verdict/internal/kinds"
)

// Reconciler keeps Shoots' pending pools current and requests the reconcile that a
// rotation waits for.
type Reconciler struct {
	Conn grpc.ClientConnInterface
	// Garden has the Shoots and Seed their Workers. Each is the manager, or was added to it.
	Garden, Seed cluster.Cluster
	// SeedName is the seed whose Shoots are taken. If empty, all are.
	SeedName string
	// OnlyWithoutSeed takes only Shoots that have no seed, as self-hosted ones do.
	OnlyWithoutSeed bool

	// WatchOnly logs and counts differences, and writes nothing, not even Events.
	WatchOnly bool
	// Resync is how often a quiet Shoot is asked about again, plus up to half. The default is three minutes.
	Resync time.Duration
}

const byWorker = "verdict.worker"

type reconciler struct {
	Reconciler
	shoots, workers kinds.Served
}

// SetupWithManager adds the controller with its watches and index.
func (r Reconciler) SetupWithManager(mgr manager.Manager) (err error) {
	if r.Conn == nil || r.Garden == nil || r.Seed == nil || r.OnlyWithoutSeed && r.SeedName != "" {
		return errors.New("shoot.Reconciler needs Conn, Garden and Seed, and at most one of SeedName and OnlyWithoutSeed")
	}
	c := &reconciler{Reconciler: r}
	if c.shoots, err = kinds.Shoot.In(r.Garden.GetClient()); err != nil {
		return err
	}
	if c.workers, err = kinds.Worker.In(r.Seed.GetClient()); err != nil {
		return err
	}
	if err := loop.Index(r.Garden, c.shoots, byWorker, indexByWorker); err != nil {
		return err
	}
	l := &loop.Loop{Decision: "shoot", WatchOnly: r.WatchOnly, Resync: r.Resync, Pass: c.pass}
	return l.Start(mgr,
		// A wait ends with a change to the Shoot, not to its Worker.
		loop.Watch[shootView](r.Garden, c.shoots, "", loop.Itself),
		loop.Watch[workerView](r.Seed, c.workers, "", c.shootsOf),
	)
}

func indexByWorker(shoot client.Object) []string {
	key, _ := WorkerKey(shoot) // The Shoot's own pass reports what is wrong with it.
	return []string{key.String()}
}

func (c *reconciler) shootsOf(ctx context.Context, worker client.Object) ([]client.ObjectKey, error) {
	return loop.KeysOf(c.shoots.List(ctx, c.Garden.GetCache(), client.MatchingFields{byWorker: client.ObjectKeyFromObject(worker).String()}))
}

func (c *reconciler) pass(ctx context.Context, key client.ObjectKey) (loop.Target, []loop.Step, error) {
	shoot, err := c.shoots.Get(ctx, c.Garden.GetCache(), key)
	regarding := loop.Target{Object: shoot, Cluster: c.Garden}
	if shoot == nil {
		return regarding, nil, err
	}
	facts := Facts{Shoot: shoot}
	if c.SeedName != "" || c.OnlyWithoutSeed {
		facts.Seed = &c.SeedName
	}
	workerKey, err := WorkerKey(shoot)
	if err == nil && workerKey.Namespace != "" {
		facts.Worker, err = c.workers.Get(ctx, c.Seed.GetCache(), workerKey)
	}
	if err != nil {
		return regarding, nil, err
	}
	change, err := Decide(ctx, c.Conn, facts)
	if err != nil {
		return regarding, nil, err
	}
	return regarding, []loop.Step{{Change: change, Cluster: c.Garden}}, nil
}
