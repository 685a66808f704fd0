package server

import (
	"context"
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
type admission struct{ decisions, streams, checks *gate }

type gate struct {
	limit
	refusal error
	shed    prometheus.Counter
}

func newAdmission(c Config, m *metrics) admission {
	newGate := func(name string, most int, what string) *gate {
		return &gate{
			limit:   limit{most: most},
			refusal: status.Errorf(codes.ResourceExhausted, "the server is at its limit of %d %s", most, what),
			shed:    m.shed.WithLabelValues(name),
		}
	}
	return admission{
		decisions: newGate("in_flight", c.MaxInFlight, "calls in flight (--max-in-flight)"),
		streams:   newGate("streams", c.MaxStreams, "open streams (--max-streams)"),
		checks:    newGate("health_checks", DefaultMaxStreams, "health checks in flight"),
	}
}

func (a admission) admit(ctx context.Context, info *tap.Info) (context.Context, error) {
	g, now := a.streams, time.Now()
	if contract.Find(info.FullMethodName) != nil {
		g = a.decisions
	} else if info.FullMethodName == healthpb.Health_Check_FullMethodName {
		g = a.checks
	}
	ctx, ok := g.take(ctx, now)
	if !ok {
		g.shed.Inc()
		return ctx, g.refusal
	}
	if deadline, ok := ctx.Deadline(); g != a.streams && (!ok || deadline.Sub(now) > maxCallTime) {
		bounded, cancel := context.WithTimeout(ctx, maxCallTime) //nolint:gosec // It ends with its parent, once the answer is sent.
		_ = cancel
		return bounded, nil
	}
	return ctx, nil
}
