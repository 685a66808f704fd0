package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/operator-verdict/verdict/internal/process"
	"github.com/operator-verdict/verdict/policy"
)

func newVersion() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the build, and the revision of its default policy",
		Example: "  verdict version",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "verdict %s (%s, %s/%s), default policy %s\n",
				process.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH, policy.Default().Revision())
			return err
		},
	}
}
