package cli

import (
	"cmp"
	"errors"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/fleet"
	"github.com/operator-verdict/verdict/cmd/verdict/internal/manifest"
	"github.com/operator-verdict/verdict/cmd/verdict/internal/plan"
	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/internal/decisionlog"
)

type planCommand struct {
	decider     deciderFlags
	scope       scopeFlags
	files       []string
	output, log string
	explain     bool
}

func newPlan() *cobra.Command {
	var c planCommand
	cmd := &cobra.Command{
		Use:   "plan -f FILE|DIR|- ... | --kubeconfig FILE",
		Short: "Show what would be decided about some objects, and change nothing",
		Long: `Show the release, node, shoot and secret decisions about the objects in a dump
or in live clusters. It changes nothing, and prints no value read from a Secret.

A bad object is reported, the others are still decided, and the exit status is 2.`,
		Example: `  verdict plan -f examples/shoot.yaml --explain
  kubectl get nodes -o yaml | verdict plan -f - -f machines.yaml
  verdict plan --kubeconfig management.yaml --guest-kubeconfig guest.yaml --control-plane-namespace clusters-demo`,
		RunE: c.run,
	}
	f := cmd.Flags()
	f.StringArrayVarP(&c.files, "filename", "f", nil, "a `file` or folder of YAML or JSON, or - for standard input; repeatable")
	choiceFlag(f, &c.output, "output", "o", "text", "the output's form", "text", "json")
	f.BoolVar(&c.explain, "explain", false, "show each check and the values that it saw")
	f.StringVar(&c.log, "decision-log", "", "add a line for each call to this `file`, for verdict replay")
	c.scope.add(f, "read the cluster in this `file`, instead of files")
	c.decider.add(f, 30*time.Second)
	return cmd
}

func (c *planCommand) run(cmd *cobra.Command, more []string) error {
	if err := cmp.Or(c.scope.check(cmd), refuseEmpty(cmd, "decision-log"), c.checkSource(more)); err != nil {
		return err
	}
	graph, err := c.scope.releaseGraph()
	if err != nil {
		return err
	}
	decider, err := c.decider.open(cmd)
	if err != nil {
		return err
	}
	defer decider.close()
	closeLog, err := c.record(&decider)
	if err != nil {
		return err
	}
	conn := decider.labelled()
	if c.explain {
		conn = contract.Explained(conn)
	}

	progress := newProgress(cmd.ErrOrStderr())
	defer progress.clear()
	in, problems, err := c.read(cmd, progress)
	if err != nil {
		return errors.Join(err, closeLog())
	}
	planner := plan.Planner{Conn: progress.counting(conn), Seed: c.scope.seedName(cmd), Namespace: c.scope.namespace, Graph: graph}
	result, err := planner.Plan(logr.NewContext(cmd.Context(), errorsAsNotes(cmd)), in)
	progress.clear()
	if err := errors.Join(err, closeLog()); err != nil {
		return err
	}
	return c.print(cmd, result, append(problems, result.Problems...))
}

func (c *planCommand) checkSource(more []string) error {
	if len(c.files) > 0 {
		c.files = append(c.files, more...) // As in -f *.yaml.
	}
	if (len(c.files) == 0) == (c.scope.kubeconfig == "") || len(c.files) == 0 && len(more) > 0 {
		return badInputf("name the objects with either -f FILE or --kubeconfig FILE")
	}
	for _, role := range fleet.Roles {
		if *c.scope.others[role] != "" && c.scope.kubeconfig == "" {
			return badInputf("--%s-kubeconfig needs --kubeconfig", role)
		}
	}
	return nil
}

// record puts the decision log behind the labels, so that it holds each request as it was asked.
func (c *planCommand) record(d *decider) (closeLog func() error, err error) {
	if c.log == "" {
		return func() error { return nil }, nil
	}
	if c.log == "-" {
		return nil, badInputf("--decision-log needs a file: standard output has the plan")
	}
	const neverRotate = 1 << 30
	sink, err := decisionlog.Open(c.log, neverRotate, 0)
	if err != nil {
		return nil, badInputf("--decision-log: %w", err)
	}
	recorder := &decisionlog.Recorder{ClientConnInterface: d.conn, Out: sink, Caller: "plan"}
	d.conn = recorder
	return func() error { return errors.Join(recorder.Err, sink.Close()) }, nil
}

func (c *planCommand) read(cmd *cobra.Command, progress *progress) (in *plan.Input, problems []error, err error) {
	in = &plan.Input{}
	var notes []string
	if len(c.files) > 0 {
		files := manifest.Loader{Stdin: cmd.InOrStdin(), Wanted: plan.Wants, Progress: progress.read}.Load(c.files...)
		in.AddFiles(files)
		notes = files.Notes
		for _, problem := range files.Problems {
			problems = append(problems, problem.Err)
		}
	} else {
		quietLibraries()
		clusters, err := c.scope.clusters()
		if err == nil {
			notes, err = in.AddClusters(cmd.Context(), clusters, fleet.Scope{Namespace: c.scope.namespace, Seed: c.scope.seedName(cmd)})
		}
		if err != nil {
			return nil, nil, err
		}
	}
	progress.clear()
	for _, note := range notes {
		sayf(cmd, "%s", note)
	}
	return in, problems, nil
}

func (c *planCommand) print(cmd *cobra.Command, result plan.Plan, problems []error) (err error) {
	if c.output == "json" {
		err = result.WriteJSON(cmd.OutOrStdout())
	} else {
		err = result.WriteText(cmd.OutOrStdout(), c.explain)
	}
	if err != nil {
		return err
	}
	for _, note := range result.Notes {
		sayf(cmd, "%s", note)
	}
	if len(result.Rows)+len(problems) == 0 {
		sayf(cmd, "nothing to decide: plan is about Nodes, OpenshiftEC2NodeClasses, Shoots, HostedControlPlanes and HostedClusters; for workloads, use verdict inject")
	}
	return badInput(errors.Join(problems...))
}
