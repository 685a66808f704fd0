package loop

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/internal/metrics"
)

const (
	// defaultWorkers is above one so that one object's slow write does not hold up another's.
	defaultWorkers = 4

	firstAPIPause   = 200 * time.Millisecond
	longestAPIPause = 15 * time.Second
)

// Sources finds a reconciler's kinds, adds its indexes and returns its watches. It is
// called again and again for as long as it fails because an API is not served.
type Sources func() ([]source.Source, error)

// Start adds the loop to a manager as a controller.
func (l *Loop) Start(mgr manager.Manager, sources Sources) error {
	metrics.Register()
	metrics.Holding.WithLabelValues(l.Decision)
	metrics.Differing.WithLabelValues(l.Decision)
	if err := l.startRecorders(mgr); err != nil {
		return err
	}
	var err error
	l.controller, err = controller.New("verdict-"+l.Decision, mgr, l.controllerOptions())
	if err != nil {
		return err
	}
	return l.WatchWhenServed(mgr, sources)
}

// controllerOptions fills in what the operator's options leave open.
func (l *Loop) controllerOptions() controller.Options {
	options := ptr.Deref(l.Options, controller.Options{})
	options.Reconciler = l
	if options.MaxConcurrentReconciles == 0 {
		options.MaxConcurrentReconciles = defaultWorkers
	}
	if options.RateLimiter == nil {
		options.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](
			50*time.Millisecond, 10*time.Second)
	}
	if options.SkipNameValidation == nil {
		// A process may serve several guests, each with a controller of this name.
		options.SkipNameValidation = ptr.To(true)
	}
	return options
}

// startRecorders makes an Event recorder for each cluster, which lasts until the manager stops.
func (l *Loop) startRecorders(mgr manager.Manager) error {
	ctx, stop := context.WithCancel(context.Background())
	l.recorders = map[cluster.Cluster]events.EventRecorder{}
	for _, c := range l.Clusters {
		recorder, err := clients.NewEventRecorder(ctx, c.GetConfig(), c.GetScheme(), "verdict-"+l.Decision)
		if err != nil {
			stop()
			return err
		}
		l.recorders[c] = recorder
	}
	return mgr.Add(background(func(running context.Context) error {
		<-running.Done()
		stop()
		return nil
	}))
}

// WatchWhenServed adds watches to a loop that was started. If one of their APIs is not served
// yet, as when the operator has only just installed its CRD, it adds them once that has changed.
func (l *Loop) WatchWhenServed(mgr manager.Manager, sources Sources) error {
	found, err := sources()
	if err == nil {
		return l.watch(found)
	}
	if !isNotServed(err) {
		return err
	}
	logger := mgr.GetLogger().WithValues("decision", l.Decision)
	logger.Info("Waiting for an API", "cause", err.Error())
	return mgr.Add(background(func(ctx context.Context) error {
		for pause := firstAPIPause; ; pause = min(2*pause, longestAPIPause) {
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(pause):
			}
			found, err := sources()
			if err == nil {
				logger.Info("The API is served now")
				return l.watch(found)
			}
			if !isNotServed(err) {
				logger.Error(err, "Still waiting for an API")
			}
		}
	}))
}

func (l *Loop) watch(sources []source.Source) error {
	for _, s := range sources {
		if err := l.controller.Watch(s); err != nil {
			return err
		}
	}
	return nil
}

// isNotServed is also true while an aggregated API server, such as Gardener's, is registered and away.
func isNotServed(err error) bool {
	var incomplete *apiutil.ErrResourceDiscoveryFailed
	return meta.IsNoMatchError(err) || apierrors.IsServiceUnavailable(err) ||
		errors.As(err, &incomplete) || discovery.IsGroupDiscoveryFailedError(err)
}

// background is a manager.Runnable that runs whether or not the manager leads.
type background func(context.Context) error

func (b background) Start(ctx context.Context) error { return b(ctx) }
func (background) NeedLeaderElection() bool          { return false }
