package secret

import (
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/internal/loop"
	"github.com/operator-verdict/verdict/internal/kinds"
)

// Reconciler keeps a component's own keys in its Secrets.
//
// It does not use the cluster's cache for Secrets, which would list them in every
// namespace. It watches, by name, only those that the service has told it to write.
type Reconciler struct {
	Conn grpc.ClientConnInterface
	// Management has the hosted clusters and their Secrets. It is the manager, or was added to it.
	Management cluster.Cluster
	Component  Component
	// Namespace, if set, is the only control plane namespace to serve.
	Namespace string

	// WatchOnly logs and counts differences, and writes nothing, not even Events.
	WatchOnly bool
	// Resync is how often a quiet cluster is asked about again, plus up to half. The default is three minutes.
	Resync time.Duration
}

type reconciler struct {
	Reconciler
	hosted  kinds.Served
	secrets *watches
}

// SetupWithManager adds the controller with its watches.
func (r Reconciler) SetupWithManager(mgr manager.Manager) (err error) {
	if r.Conn == nil || r.Management == nil || len(r.Component.Secrets()) == 0 {
		return errors.New("secret.Reconciler needs Conn, Management, and one of the two Components")
	}
	kind := kinds.HostedControlPlane
	if r.Component == HyperShiftOperator {
		kind = kinds.HostedCluster
	}
	c := &reconciler{Reconciler: r}
	if c.hosted, err = kind.In(r.Management.GetClient()); err != nil {
		return err
	}
	if c.secrets, err = newWatches(r.Management); err != nil {
		return err
	}
	l := &loop.Loop{Decision: "secret", WatchOnly: r.WatchOnly, Resync: r.Resync, Pass: c.pass}
	return l.Start(mgr, c.secrets, loop.Watch[hostedView](r.Management, c.hosted, "", c.ifServed))
}

func (c *reconciler) ifServed(ctx context.Context, hosted client.Object) ([]client.ObjectKey, error) {
	if c.Namespace != "" && Namespace(hosted) != c.Namespace {
		return nil, nil
	}
	return loop.Itself(ctx, hosted)
}

func (c *reconciler) pass(ctx context.Context, key client.ObjectKey) (regarding loop.Target, steps []loop.Step, err error) {
	hosted, err := c.hosted.Get(ctx, c.Management.GetCache(), key)
	if hosted == nil {
		if err == nil {
			c.secrets.stop(key)
		}
		return regarding, nil, err
	}
	regarding = loop.Target{Object: hosted, Cluster: c.Management}
	var failures []error
	for _, name := range c.Component.Secrets() {
		change, err := decide(ctx, c.Conn, Facts{Component: c.Component, Hosted: hosted, Name: name}, func() (client.Object, error) {
			return c.secrets.get(ctx, key, client.ObjectKey{Namespace: Namespace(hosted), Name: name})
		})
		switch {
		case clients.IsHold(err):
			return regarding, nil, err
		case err != nil:
			failures = append(failures, err)
		default:
			steps = append(steps, loop.Step{Change: change, Cluster: c.Management, Intent: fmt.Sprint(hosted.GetUID(), hosted.GetGeneration())})
		}
	}
	if len(failures) > 0 {
		return regarding, steps, failures[0] // The others mostly say the same.
	}
	return regarding, steps, nil
}
