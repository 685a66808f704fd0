package server

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"github.com/operator-verdict/verdict/internal/contract"
)

// maxCallTime is when a caller that never finishes its request loses its place.
const maxCallTime = 30 * time.Second

// admission sheds load as a call's headers arrive, before it has a goroutine or a
// buffer. Health checks count apart, so that they are answered under overload.
type admission struct{ decisions, streams, checks *limit }

type limit struct {
	used    atomic.Int64
	most    int64
	refusal error
	shed    prometheus.Counter
}

func newAdmission(c Config, m *metrics) admission {
	newLimit := func(name string, most int, what string) *limit {
		return &limit{
			most:    int64(most),
			refusal: status.Errorf(codes.ResourceExhausted, "the server is at its limit of %d %s", most, what),
			shed:    m.shed.WithLabelValues(name),
		}
	}
	return admission{
		decisions: newLimit("in_flight", c.MaxInFlight, "calls in flight (--max-in-flight)"),
		streams:   newLimit("streams", c.MaxStreams, "open streams (--max-streams)"),
		checks:    newLimit("health_checks", DefaultMaxStreams, "health checks in flight"),
	}
}

// place is a call's context, with the place that it holds under a limit.
type place struct {
	context.Context //nolint:containedctx // It is one.
	limit           *limit
	stop            func() bool
	// cancel is never needed: the context ends with its parent, once the answer is sent.
	cancel context.CancelFunc
}

type placeKey struct{}

func (p *place) Value(key any) any {
	if key == (placeKey{}) {
		return p
	}
	return p.Context.Value(key)
}

func (a admission) admit(ctx context.Context, info *tap.Info) (context.Context, error) {
	l := a.streams
	if contract.Find(info.FullMethodName) != nil {
		l = a.decisions
	} else if info.FullMethodName == healthpb.Health_Check_FullMethodName {
		l = a.checks
	}
	if l.used.Add(1) > l.most {
		l.used.Add(-1)
		l.shed.Inc()
		return ctx, l.refusal
	}
	p := &place{Context: ctx, limit: l}
	if deadline, ok := ctx.Deadline(); l != a.streams && (!ok || time.Until(deadline) > maxCallTime) {
		p.Context, p.cancel = context.WithTimeout(ctx, maxCallTime) //nolint:gosec // See cancel.
	}
	// However a call ends, its context does.
	p.stop = context.AfterFunc(ctx, p.leave)
	return p, nil
}

func (p *place) leave() { p.limit.used.Add(-1) }

// release gives a call's place back without the goroutine that AfterFunc would
// start, and before the caller hears the answer and sends its next call.
func release(ctx context.Context) {
	if p, ok := ctx.Value(placeKey{}).(*place); ok && p.stop() {
		p.leave()
	}
}
