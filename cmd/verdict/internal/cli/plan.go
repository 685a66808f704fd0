package cli

import (
	"cmp"
	"os"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/decisions"
	"github.com/operator-verdict/verdict/cmd/verdict/internal/fleet"
	"github.com/operator-verdict/verdict/cmd/verdict/internal/plan"
	"github.com/operator-verdict/verdict/cmd/verdict/internal/terminal"
	"github.com/operator-verdict/verdict/internal/fault"
)

type planCommand struct {
	plan    plan.Command
	decider deciderFlags
	scope   scopeFlags
	output  string
}

func newPlan() *cobra.Command {
	var c planCommand
	cmd := &cobra.Command{
		Use:   "plan -f FILE|DIR|- ... | --kubeconfig FILE",
		Short: "Show what would be decided about some objects, and change nothing",
		Long: `Show the ` + terminal.List(decisions.Names()) + ` decisions about the objects in a dump
or in live clusters. It changes nothing, and prints no value read from a Secret.

What cannot be read is reported, and the rest is still decided. The exit status is
then 2 for bad input, and 1 for a cluster that refuses or does not answer.`,
		Example: `  verdict plan -f examples/shoot.yaml --explain
  kubectl get nodes -o yaml | verdict plan -f - -f machines.yaml
  verdict plan --kubeconfig management.yaml --guest-kubeconfig guest.yaml --control-plane-namespace clusters-demo`,
		RunE: c.run,
	}
	f := cmd.Flags()
	f.StringArrayVarP(&c.plan.Files, "filename", "f", nil,
		"a `file` or folder of YAML or JSON, or - for standard input; repeatable")
	choiceFlag(f, &c.output, "output", "o", "text", "the output's form", "text", "json")
	f.BoolVar(&c.plan.Explain, "explain", false, "show each check and the values that it saw")
	f.StringVar(&c.plan.DecisionLog, "decision-log", "", "add a line for each call to this `file`, for verdict replay")
	c.scope.add(f, "read the cluster in this `file`, instead of files; without -f, by default $KUBECONFIG")
	c.decider.add(f, 30*time.Second)
	return cmd
}

func (c *planCommand) run(cmd *cobra.Command, more []string) (err error) {
	if len(c.plan.Files) == 0 && c.scope.home.Kubeconfig == "" {
		c.scope.home.Kubeconfig = os.Getenv("KUBECONFIG")
	}
	if err := cmp.Or(c.scope.check(cmd), refuseEmpty(cmd, "decision-log"), c.checkSource(more)); err != nil {
		return err
	}
	p := &c.plan
	p.Streams = streams(cmd)
	p.Files = append(p.Files, more...) // As in -f *.yaml.
	p.JSON = c.output == "json"
	p.Settings, err = c.scope.settings(cmd)
	if err != nil {
		return err
	}
	decider, err := c.decider.open(cmd)
	if err != nil {
		return err
	}
	defer decider.close()
	p.Conn = decider.conn
	p.Labels = decider.labels
	if len(p.Files) == 0 {
		// The libraries' failures come back as errors, so their own log stays off the terminal.
		setLibraryLogger(logr.Discard())
		p.Clusters, err = c.scope.clusters(logr.Discard())
		if err != nil {
			return err
		}
	}
	return p.Run(cmd.Context())
}

func (c *planCommand) checkSource(more []string) error {
	fromFiles := len(c.plan.Files) > 0
	fromClusters := c.scope.home != fleet.Source{}
	if fromFiles == fromClusters || !fromFiles && len(more) > 0 {
		return fault.BadInput("name the objects with either -f FILE or --kubeconfig FILE")
	}
	for _, role := range fleet.Roles {
		if c.scope.others[role].Kubeconfig != "" && !fromClusters {
			return fault.BadInput("--%s-kubeconfig needs --kubeconfig", role)
		}
		if c.scope.others[role].Context != "" && !fromClusters {
			return fault.BadInput("--%s-context needs --kubeconfig or --context", role)
		}
	}
	return nil
}
