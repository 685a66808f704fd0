package operate

import (
	"context"
	"net"
	"sync/atomic"

	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/operator-verdict/verdict/internal/process"
)

// readiness is started by the manager once its caches have synced, whether or not
// it leads. The service plays no part: an operator runs without it.
type readiness struct{ atomic.Bool }

func (r *readiness) Start(context.Context) error { r.Store(true); return nil }
func (*readiness) NeedLeaderElection() bool      { return false }

func (o Operator) serveHTTP(ctx context.Context, mgr manager.Manager) error {
	if o.MetricsListen == "" {
		return nil
	}
	ready := &readiness{}
	if err := mgr.Add(ready); err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", o.MetricsListen)
	if err != nil {
		return err
	}
	o.Logger.Info("serving", "metrics", listener.Addr().String())
	return mgr.Add(&manager.Server{Name: "metrics", Listener: listener, Server: process.NewProbeServer(metrics.Registry, ready.Load, "the caches have not synced")})
}
