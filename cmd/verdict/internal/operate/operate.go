// Package operate runs the reconcilers beside existing operators.
package operate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"google.golang.org/grpc"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/operator-verdict/verdict/clients/node"
	"github.com/operator-verdict/verdict/clients/release"
	"github.com/operator-verdict/verdict/clients/secret"
	"github.com/operator-verdict/verdict/clients/shoot"
	"github.com/operator-verdict/verdict/cmd/verdict/internal/fleet"
)

// Operator says what to run.
type Operator struct {
	Conn     grpc.ClientConnInterface
	Clusters *fleet.Clusters
	Logger   logr.Logger

	// Apply names the decisions that are written. The others are only watched.
	Apply []string
	// Only, if not empty, names the decisions to run at all.
	Only []string
	// Component, if set, is the only one to speak for in secret.
	Component secret.Component
	Namespace string
	Seed      *string
	Graph     *release.Graph
	Resync    time.Duration

	LeaderElect               bool
	LeaseName, LeaseNamespace string
	MetricsListen             string
}

// Run returns when ctx ends, or when it can no longer work.
func (o Operator) Run(ctx context.Context) error {
	jobs, err := o.choose(ctx)
	if err != nil {
		return err
	}
	mgr, err := manager.New(o.Clusters.Home.Config, manager.Options{
		Logger:  o.Logger,
		Cache:   o.cacheFor(o.Clusters.Home, jobs),
		Metrics: metricsserver.Options{BindAddress: "0"},
		// A Lease is a write too, and watchers do not get in each other's way.
		LeaderElection:                o.LeaderElect && len(o.Apply) > 0,
		LeaderElectionID:              o.LeaseName,
		LeaderElectionNamespace:       o.leaseNamespace(),
		LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return err
	}
	roles, err := o.addClusters(mgr, jobs)
	if err != nil {
		return err
	}
	for _, j := range jobs {
		watchOnly := !slices.Contains(o.Apply, j.Decision)
		if err := o.reconciler(j, roles, watchOnly).SetupWithManager(mgr); err != nil {
			return fmt.Errorf("starting %s: %w", j.Name(), err)
		}
		o.Logger.Info("Running", "decision", j.Name(), "writes", !watchOnly, "namespace", j.namespace)
		o.warn(j)
	}
	if o.LeaderElect && len(o.Apply) > 0 {
		o.Logger.Info("Standing by until it holds the Lease", "lease", o.LeaseName)
	}
	if err := o.serveHTTP(ctx, mgr); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// warn names the two setups in which a job would quietly be about the wrong thing, or about nothing.
func (o Operator) warn(j job) {
	if j.ForOneGuest() && o.Clusters.ByRole[fleet.Guest] == o.Clusters.ByRole[fleet.Management] {
		o.Logger.Info("The management cluster is taken for the guest too; if it is not, give --guest-kubeconfig", "decision", j.Name())
	}
	if j.Decision == "release" && o.Graph == nil {
		o.Logger.Info("There is no --release-graph, so a class with a new pin will wait", "decision", j.Name())
	}
}

// leaseNamespace is one in the home cluster. Only the management cluster has the control plane's.
func (o Operator) leaseNamespace() string {
	if o.Clusters.ByRole[fleet.Management] != o.Clusters.Home {
		return cmp.Or(o.LeaseNamespace, o.Clusters.Home.Namespace)
	}
	return cmp.Or(o.LeaseNamespace, o.Namespace, o.Clusters.Home.Namespace)
}

type reconciler interface{ SetupWithManager(manager.Manager) error }

func (o Operator) reconciler(j job, roles map[fleet.Role]cluster.Cluster, watchOnly bool) reconciler {
	management, guest := roles[fleet.Management], roles[fleet.Guest]
	switch j.Decision {
	case "release":
		return release.Reconciler{Conn: o.Conn, Management: management, Guest: guest, Namespace: j.namespace, Graph: o.Graph, WatchOnly: watchOnly, Resync: o.Resync}
	case "node":
		return node.Reconciler{Conn: o.Conn, Management: management, Guest: guest, Namespace: j.namespace, WatchOnly: watchOnly, Resync: o.Resync}
	case "shoot":
		r := shoot.Reconciler{Conn: o.Conn, Garden: roles[fleet.Garden], Seed: roles[fleet.Seed], WatchOnly: watchOnly, Resync: o.Resync}
		if o.Seed != nil {
			r.SeedName, r.OnlyWithoutSeed = *o.Seed, *o.Seed == ""
		}
		return r
	case "secret":
		return secret.Reconciler{Conn: o.Conn, Management: management, Component: j.Component, Namespace: j.namespace, WatchOnly: watchOnly, Resync: o.Resync}
	default:
		panic("the job " + j.Decision + " has no reconciler")
	}
}

// addClusters gives roles that share a kubeconfig the same cache.
func (o Operator) addClusters(mgr manager.Manager, jobs []job) (map[fleet.Role]cluster.Cluster, error) {
	made := map[*fleet.Cluster]cluster.Cluster{o.Clusters.Home: mgr}
	roles := map[fleet.Role]cluster.Cluster{}
	for role, c := range o.Clusters.ByRole {
		if made[c] == nil {
			added, err := cluster.New(c.Config, func(options *cluster.Options) { options.Logger, options.Cache = o.Logger, o.cacheFor(c, jobs) })
			if err == nil {
				err = mgr.Add(added)
			}
			if err != nil {
				return nil, fmt.Errorf("the %s cluster: %w", role, err)
			}
			made[c] = added
		}
		roles[role] = made[c]
	}
	return roles, nil
}

// cacheFor keeps a guest's kinds to its namespace, and Shoots to their seed's, so that narrow rights are enough.
func (o Operator) cacheFor(c *fleet.Cluster, jobs []job) cache.Options {
	options := cache.Options{DefaultTransform: cache.TransformStripManagedFields(), ByObject: map[client.Object]cache.ByObject{}}
	seen := map[fleet.Need]bool{}
	for _, j := range jobs {
		for _, f := range j.found {
			if o.Clusters.ByRole[f.Role] != c || seen[f.Need] {
				continue
			}
			seen[f.Need] = true
			if f.Namespace != "" {
				options.ByObject[f.Served.New()] = cache.ByObject{Namespaces: map[string]cache.Config{f.Namespace: {}}}
			} else if f.Selector != nil {
				options.ByObject[f.Served.New()] = cache.ByObject{Label: f.Selector}
			}
		}
	}
	return options
}
