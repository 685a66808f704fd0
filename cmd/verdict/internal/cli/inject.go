package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	"github.com/operator-verdict/verdict/clients/sidecar"
	"github.com/operator-verdict/verdict/cmd/verdict/internal/manifest"
	"github.com/operator-verdict/verdict/cmd/verdict/internal/report"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/internal/fault"
	"github.com/operator-verdict/verdict/internal/kinds"
	"github.com/operator-verdict/verdict/internal/object"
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
		return badInputf("inject takes one file; join files with a line of --- between them")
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
	file, err := manifest.Open(c.files[0], cmd.InOrStdin())
	if err != nil {
		return badInput(err)
	}
	conn := decider.labelled()
	if c.explain {
		conn = contract.Explained(conn)
	}
	if err := c.injectAll(cmd, conn, file, facts); err != nil {
		return err
	}

	encode := file.YAML
	if c.output == "json" {
		encode = file.JSON
	}
	text, err := encode()
	if err == nil {
		_, err = cmd.OutOrStdout().Write(text)
	}
	return err
}

// injectAll goes on after a refusal, so that one run names them all.
func (c *injectCommand) injectAll(cmd *cobra.Command, conn grpc.ClientConnInterface, file *manifest.File, facts sidecar.Facts) error {
	var refusals []error
	var notes []string
	workloads := slices.DeleteFunc(slices.Clone(file.Objects()), func(o manifest.Object) bool { return !kinds.IsWorkload(o.Unstructured) })
	if len(workloads) == 0 {
		notes = append(notes, "nothing to inject into: the input has no Pod and no workload with a pod template")
	}
	for _, o := range workloads {
		change, err := sidecar.Decide(cmd.Context(), conn, o.Unstructured, facts)
		if about := (*object.Error)(nil); errors.As(err, &about) {
			refusals = append(refusals, fmt.Errorf("%s: %w", o.Where(), fault.Rename(about.Err, flagNames(o.GetKind()))))
			continue
		} else if err != nil {
			return err
		}
		d := change.Decision
		if c.explain {
			explain(cmd, d)
		}
		switch d.GetAction() {
		case verdictv1.Action_ACTION_APPLY:
		case verdictv1.Action_ACTION_NONE:
			notes = append(notes, fmt.Sprintf("%s is left as it is: %s", report.SubjectOf(d), d.GetMessage()))
		default:
			refusals = append(refusals, fmt.Errorf("%s: %s: %s", o.Where(), d.GetReason(), d.GetMessage()))
		}
		if change.After != nil {
			object.Overwrite(o.Unstructured, change.After)
		}
	}
	if len(refusals) > 0 {
		return errors.Join(refusals...)
	}
	for _, note := range notes {
		sayf(cmd, "%s", note)
	}
	return nil
}

func explain(cmd *cobra.Command, d *verdictv1.Decision) {
	sayf(cmd, "%s: %s %s: %s", report.SubjectOf(d), contract.ActionName(d.GetAction()), d.GetReason(), d.GetMessage())
	for _, line := range report.Trace(d) {
		fmt.Fprintln(cmd.ErrOrStderr(), "    "+line)
	}
}
