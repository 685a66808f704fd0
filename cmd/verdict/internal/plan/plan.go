// Package plan prints every decision that a set of objects allows, and changes nothing.
package plan

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-logr/logr"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/decisions"
	"github.com/operator-verdict/verdict/cmd/verdict/internal/fleet"
	"github.com/operator-verdict/verdict/cmd/verdict/internal/terminal"
	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/internal/decisionlog"
	"github.com/operator-verdict/verdict/internal/fault"
)

// Command says what to read, who decides and how to print.
type Command struct {
	terminal.Streams
	decisions.Settings
	// Files are read if there are any, and otherwise Clusters.
	Files    []string
	Clusters *fleet.Clusters
	// Labels are put over those of each request.
	Labels map[string]string
	// DecisionLog, if set, is a file that gets a line for each call.
	DecisionLog   string
	JSON, Explain bool
}

// Run prints the plan. It returns what could not be read as errors, after it has printed the other answers.
func (c Command) Run(ctx context.Context) error {
	closeLog, err := c.startLog()
	if err != nil {
		return err
	}
	// The labels go on before a request reaches the log, so that the log holds it as it was asked.
	c.Conn = contract.WithLabels(c.Conn, c.Labels)
	if c.Explain {
		c.Conn = contract.Explained(c.Conn)
	}
	plan, err := c.decide(ctx)
	if err := errors.Join(err, closeLog()); err != nil {
		return err
	}
	return c.print(plan)
}

func (c *Command) startLog() (closeLog func() error, err error) {
	if c.DecisionLog == "" {
		return func() error { return nil }, nil
	}
	if c.DecisionLog == "-" {
		return nil, fault.BadInput("--decision-log needs a file: standard output has the plan")
	}
	const neverRotate = 1 << 30
	sink, err := decisionlog.Open(c.DecisionLog, neverRotate, 0)
	if err != nil {
		return nil, fault.BadInput("--decision-log: %v", err)
	}
	recorder := &decisionlog.Recorder{ClientConnInterface: c.Conn, Out: sink, Caller: "plan"}
	c.Conn = recorder
	return func() error { return errors.Join(recorder.Err, sink.Close()) }, nil
}

func (c Command) decide(ctx context.Context) (decisions.Plan, error) {
	progress := terminal.NewProgress(c.Err)
	defer progress.Clear()
	in := decisions.NewInput()
	var problems, failures []error
	if len(c.Files) > 0 {
		loader := decisions.NewLoader(c.Namespace)
		loader.Stdin = c.In
		loader.Progress = progress.Counter("read %d objects")
		files := loader.Load(c.Files...)
		in.AddFiles(files)
		progress.Clear()
		c.Say(files.Notes)
		for _, problem := range files.Problems {
			problems = append(problems, problem.Err)
		}
	} else {
		var notes []string
		notes, failures = in.AddClusters(ctx, c.Clusters, c.Scope)
		c.Say(notes)
	}
	ctx = logr.NewContext(ctx, logr.New(noteSink{c.Streams, map[string]bool{}}))
	plan, err := decisions.MakePlan(ctx, c.Settings, in, progress.Counter("deciding, call %d"))
	plan.Problems = append(problems, plan.Problems...)
	plan.Failures = failures
	return plan, err
}

func (c Command) print(plan decisions.Plan) (err error) {
	if c.JSON {
		err = writeJSON(c.Out, plan.Rows)
	} else {
		err = writeText(c.Out, plan.Rows, c.Explain)
	}
	if err != nil {
		return err
	}
	c.Say(plan.Notes)
	if len(plan.Rows)+len(plan.Problems)+len(plan.Failures) == 0 {
		var about []string
		for _, d := range decisions.All {
			about = append(about, d.About...)
		}
		c.Sayf("nothing to decide: plan is about %s; for workloads, use verdict inject", terminal.List(about))
	}
	return errors.Join(errors.Join(plan.Failures...), terminal.BadInput(errors.Join(plan.Problems...)))
}

// noteSink is the clients' logger during a plan. It says each error once, and nothing else.
type noteSink struct {
	streams terminal.Streams
	said    map[string]bool
}

func (noteSink) Init(logr.RuntimeInfo)            {}
func (noteSink) Enabled(int) bool                 { return false }
func (noteSink) Info(int, string, ...any)         {}
func (s noteSink) WithValues(...any) logr.LogSink { return s }
func (s noteSink) WithName(string) logr.LogSink   { return s }

func (s noteSink) Error(err error, message string, _ ...any) {
	if note := fmt.Sprintf("%s: %v", message, err); !s.said[note] {
		s.said[note] = true
		s.streams.Sayf("%s", note)
	}
}
