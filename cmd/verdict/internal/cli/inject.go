package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/inject"
	"github.com/operator-verdict/verdict/internal/fault"
)

type injectCommand struct {
	decider deciderFlags
	minter  minterFlags
	files   []string
	output  string
	explain bool
}

func newInject() *cobra.Command {
	var c injectCommand
	cmd := &cobra.Command{
		Use:   "inject -f FILE|- --kube-version V --platform P --image I --service-account NS/NAME --token T",
		Short: "Put the token minter into the workloads of a manifest",
		Long: `Print a manifest with the token minter in each Pod and each workload with a pod
template. Other documents pass through, and YAML keeps its comments and layout.

If any workload is refused, it prints only the error: the exit status is 1 where
the minter would break the pod, and 2 for bad input.`,
		Example: `  verdict inject -f examples/sidecar.yaml --kube-version 1.33 --platform AWS \
      --image registry.example/cpo:4.22 --service-account kube-system/ledger --token cloud`,
		RunE: c.run,
	}
	f := cmd.Flags()
	f.StringArrayVarP(&c.files, "filename", "f", nil, "the `file` of YAML or JSON, or - for standard input")
	choiceFlag(f, &c.output, "output", "o", "yaml", "the output's form", "yaml", "json")
	f.BoolVar(&c.explain, "explain", false, "write each decision and its checks to standard error")
	c.minter.add(f)
	c.decider.add(f, 30*time.Second)
	for _, name := range []string{"filename", "kube-version", "platform", "image", "service-account", "token"} {
		_ = cmd.MarkFlagRequired(name) // The flags exist.
	}
	return cmd
}

func (c *injectCommand) run(cmd *cobra.Command, more []string) error {
	if len(c.files)+len(more) > 1 {
		return fault.BadInput("inject takes one file; join files with a line of --- between them")
	}
	facts, err := c.minter.facts()
	if err != nil {
		return err
	}
	decider, err := c.decider.open(cmd)
	if err != nil {
		return err
	}
	defer decider.close()
	return inject.Command{
		Streams: streams(cmd), Conn: decider.labelled(), File: c.files[0], Facts: facts,
		JSON: c.output == "json", Explain: c.explain,
	}.Run(cmd.Context())
}
