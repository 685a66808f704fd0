package operate

import (
	"context"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// readiness is started by the manager once its caches have synced, whether or not
// it leads. The service plays no part: an operator runs without it.
type readiness struct{ atomic.Bool }

func (r *readiness) Start(context.Context) error { r.Store(true); return nil }
func (*readiness) NeedLeaderElection() bool      { return false }

// serveHTTP has the same paths on one port as the server does.
func (o Operator) serveHTTP(ctx context.Context, mgr manager.Manager) error {
	if o.MetricsListen == "" {
		return nil
	}
	ready := &readiness{}
	if err := mgr.Add(ready); err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics.Registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok\n")) })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !ready.Load() {
			http.Error(w, "the caches have not synced", http.StatusServiceUnavailable)
			return
		}
		_, _ = w.Write([]byte("ok\n"))
	})
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", o.MetricsListen)
	if err != nil {
		return err
	}
	o.Logger.Info("serving", "metrics", listener.Addr().String())
	return mgr.Add(&manager.Server{Name: "metrics", Listener: listener, Server: &http.Server{Handler: mux, ReadHeaderTimeout: 5 * time.Second}})
}
