package server

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/internal/decisionlog"
)

// decisionLog records calls and reports what it had to drop. A nil one does nothing.
type decisionLog struct {
	server *Server
	writer *decisionlog.Writer

	unreported atomic.Int64
	lastCause  atomic.Pointer[error]
}

func (s *Server) openDecisionLog() error {
	c := s.config
	if c.DecisionLog == "" {
		return nil
	}
	sink, err := decisionlog.Open(c.DecisionLog, c.DecisionLogMiB, c.DecisionLogBackups)
	if err != nil {
		return configError{err}
	}
	l := &decisionLog{server: s}
	l.writer = decisionlog.NewWriter(sink, l.dropped)
	s.log = l
	now := rate.Sometimes{Interval: 10 * time.Second}
	s.chores = append(s.chores, func() {
		if l.unreported.Load() > 0 {
			now.Do(l.reportDrops)
		}
	})
	return nil
}

// record returns the response as it encoded it, if it did.
func (l *decisionLog) record(ctx context.Context, caller string, in *incoming, response contract.Response, err error) encoded {
	if l == nil {
		return nil
	}
	entry := decisionlog.Entry{
		Time: time.Now(), ID: decisionlog.NewID(), Caller: caller, Method: in.method,
		Request: in.request, RequestWire: in.wire, Response: response, Err: err,
	}
	if err == nil {
		entry.Revision = response.GetPolicy().GetRevision()
		if wire, err := proto.Marshal(response); err == nil { // Else gRPC fails the call, and the log counts a drop.
			entry.ResponseWire = wire
		}
	} else {
		entry.Revision = l.server.engine.Policy().Revision()
	}
	_ = grpc.SetHeader(ctx, metadata.MD{contract.IDHeader: {entry.ID}}) // It fails only once the caller has gone.
	l.writer.Record(&entry)
	return entry.ResponseWire
}

// dropped runs inside calls, so it leaves the log line to reportDrops.
func (l *decisionLog) dropped(lines int, cause error) {
	l.lastCause.Store(&cause)
	l.unreported.Add(int64(lines))
	l.server.metrics.logDropped.Add(float64(lines))
}

func (l *decisionLog) reportDrops() {
	if lines := l.unreported.Swap(0); lines > 0 {
		l.server.config.Logger.Error("the decision log dropped lines", "lines", lines, "error", (*l.lastCause.Load()).Error())
	}
}

func (l *decisionLog) close() error {
	if l == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	defer l.reportDrops()
	return l.writer.Close(ctx)
}
