package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/operator-verdict/verdict/internal/textfile"
	"github.com/operator-verdict/verdict/policy"
)

func newPolicy() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "policy",
		Short: "Check a policy file, or print the defaults",
		Example: `  verdict policy defaults > policy.yaml
  verdict policy check policy.yaml`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return badInputf("policy needs a command: check or defaults") },
	}
	cmd.AddCommand(&cobra.Command{
		Use:     "check FILE|-",
		Short:   "Validate a policy file and print its revision",
		Example: "  verdict policy check examples/policy/canary.yaml",
		Args:    cobra.ExactArgs(1),
		RunE:    checkPolicy,
	}, &cobra.Command{
		Use:     "defaults",
		Short:   "Print a policy file with every setting at its default",
		Example: "  verdict policy defaults > policy.yaml",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return policy.WriteDefaults(cmd.OutOrStdout()) },
	})
	return cmd
}

func checkPolicy(cmd *cobra.Command, args []string) error {
	name, load := args[0], policy.Load
	if name == "-" {
		name, load = "standard input", func(name string) (*policy.Policy, error) {
			data, err := textfile.Read(cmd.InOrStdin(), textfile.MaxConfigBytes)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			return policy.Parse(name, data)
		}
	}
	p, err := load(name)
	if err != nil {
		return badInput(err)
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "valid: revision %s, serial %d\n", p.Revision(), p.Serial())
	return err
}
