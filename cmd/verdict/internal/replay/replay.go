// Package replay asks logged requests again and reports the answers that change.
package replay

import (
	"context"
	"errors"
	"fmt"
	"io"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/operator-verdict/verdict/internal/decisionlog"
	"github.com/operator-verdict/verdict/internal/fault"
)

// Replayer holds totals and a bounded list of subjects, however long the logs are.
type Replayer struct {
	Conn grpc.ClientConnInterface
	// MaxSubjects is how many differing subjects are listed.
	MaxSubjects int
	// Warn is told of torn lines, and of the first few that are not entries.
	Warn func(error)

	report Report
	tally  tally
}

// Replay asks every request of one log. It stops only if the answers stop.
func (r *Replayer) Replay(ctx context.Context, name string, log io.Reader) error {
	const mostWarnings = 20
	for line := range decisionlog.Read(log) {
		switch {
		case errors.Is(line.Err, decisionlog.ErrTorn):
			r.report.TornLines++
			r.Warn(fmt.Errorf("%s, line %d: %w, and is left out", name, line.Number, line.Err))
		case line.Err != nil:
			if r.report.BadLines++; r.report.BadLines <= mostWarnings {
				r.Warn(fmt.Errorf("%s, line %d: %w", name, line.Number, line.Err))
			}
		case line.Entry.Request == nil:
			r.Warn(fmt.Errorf("%s, line %d: the request was malformed in a way that the log cannot hold, and is left out", name, line.Number))
		default:
			if err := r.ask(ctx, line.Entry); err != nil {
				return fmt.Errorf("%s, line %d: %w", name, line.Number, err)
			}
		}
	}
	return nil
}

func (r *Replayer) ask(ctx context.Context, logged *decisionlog.Entry) error {
	response := logged.Method.NewResponse()
	err := r.Conn.Invoke(ctx, logged.Method.Path, logged.Request, response)
	if err != nil && status.Code(err) != codes.InvalidArgument {
		return fault.Classify("verdict", err)
	}
	if err != nil {
		response = nil
	}
	r.tally.add(logged.Method.Decision, compare(logged.Method, logged.Response, response), r.MaxSubjects)
	return nil
}

// Report returns what the logs so far have shown.
func (r *Replayer) Report() Report {
	r.tally.fill(&r.report)
	return r.report
}
