package scenarios

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/operator-verdict/verdict/clients/node"
	"github.com/operator-verdict/verdict/clients/release"
	"github.com/operator-verdict/verdict/clients/secret"
	"github.com/operator-verdict/verdict/clients/shoot"
)

// runConfigOperator starts the node reconciler as the hosted cluster config operator would.
func (s *scenario) runConfigOperator(conn grpc.ClientConnInterface, resync time.Duration, moreRoles ...string) {
	mgr := s.manager(s.user(s.management, append(moreRoles, "config-operator-management")...), s.served...)
	guest := s.addCluster(mgr, s.user(s.guest, "config-operator-guest"))
	reconciler := node.Reconciler{Conn: conn, Management: mgr, Guest: guest, Namespace: s.namespace, Resync: resync}
	require.NoError(s, reconciler.SetupWithManager(mgr))
	s.start(mgr)
}

// karpenterOperator returns a release reconciler that is not set up, and its manager.
func (s *scenario) karpenterOperator(conn grpc.ClientConnInterface) (release.Reconciler, manager.Manager) {
	mgr := s.manager(s.user(s.management, "karpenter-operator-management"), s.served...)
	guest := s.addCluster(mgr, s.user(s.guest, "karpenter-operator-guest"))
	return release.Reconciler{Conn: conn, Management: mgr, Guest: guest, Namespace: s.namespace}, mgr
}

func (s *scenario) runKarpenterOperator(conn grpc.ClientConnInterface, graph *release.Graph) (stop func()) {
	reconciler, mgr := s.karpenterOperator(conn)
	reconciler.Graph = graph
	require.NoError(s, reconciler.SetupWithManager(mgr))
	return s.start(mgr)
}

// runGardenlet sends its requests to the garden through wrap, unless that is nil.
func (s *scenario) runGardenlet(conn grpc.ClientConnInterface, wrap transport.WrapperFunc) (stop func()) {
	mgr := s.manager(s.user(s.seed, "gardenlet-seed"))
	gardenUser := s.user(s.garden, "operate-garden") // The role stands in for the seed authorizer.
	gardenUser.config.Wrap(wrap)
	reconciler := shoot.Reconciler{Conn: conn, Garden: s.addCluster(mgr, gardenUser), Seed: mgr, SeedName: "eu-1"}
	require.NoError(s, reconciler.SetupWithManager(mgr))
	return s.start(mgr)
}

func (s *scenario) runSecretOperator(conn grpc.ClientConnInterface, component secret.Component) {
	var namespaces []string
	if component == secret.ControlPlaneOperator {
		namespaces = s.served
	}
	mgr := s.manager(s.user(s.management, string(component)), namespaces...)
	reconciler := secret.Reconciler{Conn: conn, Management: mgr, Component: component, Namespace: s.namespace}
	require.NoError(s, reconciler.SetupWithManager(mgr))
	s.start(mgr)
}

// manager caches the given namespaces, or all.
func (s *scenario) manager(as user, namespaces ...string) manager.Manager {
	options := manager.Options{
		Logger:  s.logger(),
		Cache:   s.ownObjects(),
		Metrics: metricsserver.Options{BindAddress: "0"},
	}
	if len(namespaces) > 0 {
		options.Cache.DefaultNamespaces = map[string]cache.Config{}
	}
	for _, namespace := range namespaces {
		options.Cache.DefaultNamespaces[namespace] = cache.Config{}
	}
	mgr, err := manager.New(as.config, options)
	require.NoError(s, err)
	return mgr
}

func (s *scenario) addCluster(mgr manager.Manager, as user) cluster.Cluster {
	added, err := cluster.New(as.config, func(o *cluster.Options) {
		o.Logger = mgr.GetLogger()
		o.Cache = s.ownObjects()
	})
	require.NoError(s, err)
	require.NoError(s, mgr.Add(added))
	return added
}

func (s *scenario) ownObjects() cache.Options {
	return cache.Options{DefaultLabelSelector: labels.SelectorFromSet(labels.Set{scenarioLabel: s.id})}
}

// start runs a manager until stop is called or the test ends.
func (s *scenario) start(mgr manager.Manager) (stop func()) {
	ctx, cancel := context.WithCancel(s.Context())
	ended := make(chan error, 1)
	go func() { ended <- mgr.Start(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		assert.NoError(s, <-ended)
	})
	s.Cleanup(stop)
	s.await("the manager to start", func() bool {
		select {
		case <-mgr.Elected():
			return true
		default:
			return false
		}
	})
	return stop
}

// logger's lines are shown if the test fails.
func (s *scenario) logger() logr.Logger {
	file, err := os.Create(filepath.Join(s.TempDir(), "operator.log"))
	require.NoError(s, err)
	s.logs = append(s.logs, file.Name())
	s.Cleanup(func() {
		_ = file.Close()
		if text, _ := os.ReadFile(file.Name()); s.Failed() {
			s.Logf("an operator wrote:\n%s", text)
		}
	})
	return logr.FromSlogHandler(slog.NewTextHandler(file, nil))
}

// awaitLog waits for one of the operators in this process to log a line that matches.
func (s *scenario) awaitLog(pattern string) {
	s.Helper()
	line := regexp.MustCompile(pattern)
	s.await("a log line like "+pattern, func() bool {
		return slices.ContainsFunc(s.logs, func(file string) bool {
			text, err := os.ReadFile(file)
			require.NoError(s, err)
			return line.Match(text)
		})
	})
}
