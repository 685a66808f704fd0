package secret

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// watches is a source of events that follows single Secrets, each for the hosted
// cluster that it belongs to. RBAC can then grant them by namespace and by name.
type watches struct {
	core *corev1client.CoreV1Client

	// Start sets these before the first pass.
	ctx   context.Context //nolint:containedctx // The watches outlive the pass that starts them.
	queue workqueue.TypedRateLimitingInterface[reconcile.Request]

	mu       sync.Mutex
	byHosted map[client.ObjectKey]map[client.ObjectKey]*watch
}

type watch struct {
	store    cache.Store
	informer cache.Controller
	stop     context.CancelFunc
}

func newWatches(in cluster.Cluster) (*watches, error) {
	core, err := corev1client.NewForConfigAndClient(in.GetConfig(), in.GetHTTPClient())
	return &watches{core: core, byHosted: map[client.ObjectKey]map[client.ObjectKey]*watch{}}, err
}

// Start implements source.Source.
func (w *watches) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	w.ctx = ctx
	w.queue = queue
	return nil
}

func (*watches) String() string { return "the owner's Secrets, each by name" }

// get returns a Secret, or nil if there is none, and watches it from then on.
func (w *watches) get(ctx context.Context, hosted, key client.ObjectKey) (client.Object, error) {
	w.mu.Lock()
	running := w.byHosted[hosted][key]
	w.mu.Unlock()
	if running != nil && running.informer.HasSynced() {
		item, found, err := running.store.GetByKey(key.String())
		if !found {
			return nil, err
		}
		return item.(*corev1.Secret), nil
	}

	// Reading it first turns missing RBAC into an error of this pass, rather than a watch that never starts.
	secret, err := w.core.Secrets(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if running == nil {
		w.start(hosted, key)
	}
	if err != nil {
		return nil, nil //nolint:nilerr // It does not exist.
	}
	return secret, nil
}

func (w *watches) start(hosted, key client.ObjectKey) {
	wake := func(any) { w.queue.Add(reconcile.Request{NamespacedName: hosted}) }
	update := func(_, updated any) { wake(updated) }
	byName := fields.OneTermEqualSelector("metadata.name", key.Name)
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(w.core.RESTClient(), "secrets", key.Namespace, byName),
		ObjectType:    &corev1.Secret{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: wake, DeleteFunc: wake, UpdateFunc: update},
	})
	ctx, stop := context.WithCancel(w.ctx)
	go informer.Run(ctx.Done())
	go func() {
		// A Secret that is deleted before the watch begins has no event.
		if cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
			wake(nil)
		}
	}()

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byHosted[hosted] == nil {
		w.byHosted[hosted] = map[client.ObjectKey]*watch{}
	}
	w.byHosted[hosted][key] = &watch{store, informer, stop}
}

// stop ends the watches of a hosted cluster that is gone.
func (w *watches) stop(hosted client.ObjectKey) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, running := range w.byHosted[hosted] {
		running.stop()
	}
	delete(w.byHosted, hosted)
}
