// Package cli is the verdict command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/plain"
	"github.com/operator-verdict/verdict/internal/fault"
)

// The exit statuses. Zero means that the command ran, whatever was decided.
const (
	exitFailure  = 1
	exitBadInput = 2
	exitDiffers  = 3
)

// exitError gives a failure its status. Without an error, all has been said already.
type exitError struct {
	status int
	err    error
}

func (e exitError) Error() string { return fmt.Sprint(e.err) }

func badInput(err error) error {
	if err == nil {
		return nil
	}
	return exitError{exitBadInput, err}
}

func badInputf(format string, args ...any) error { return badInput(fmt.Errorf(format, args...)) }

// Main runs the command of this process, and returns its exit status.
func Main() int { return Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr) }

// Run is Main with its surroundings given.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRoot()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	started := false
	markStart(root, &started)

	cmd, err := root.ExecuteContextC(ctx)
	var exit exitError
	switch {
	case err == nil:
		return 0
	case !started:
		// Cobra's suggestions come on lines of their own.
		sayf(cmd, "%s", strings.Join(strings.Fields(err.Error()), " "))
		fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
		return exitBadInput
	case errors.As(err, &exit):
	case errors.Is(err, fault.ErrBadInput):
		exit = exitError{exitBadInput, err}
	default:
		exit = exitError{exitFailure, err}
	}
	for _, part := range plain.Errors(exit.err) {
		sayf(cmd, "%v", part)
	}
	return exit.status
}

// markStart tells an error of a command from one in how it was called.
func markStart(cmd *cobra.Command, started *bool) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*started = true
			return run(cmd, args)
		}
	}
	for _, sub := range cmd.Commands() {
		markStart(sub, started)
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "verdict",
		Short: "Decisions for Kubernetes operators, over gRPC",
		Long: `verdict makes five decisions for Kubernetes operators: sidecar, release, node,
shoot and secret. Results go to standard output and all else to standard error.

Exit status: 0 if it ran, whatever was decided; 2 for bad input or usage; 1 for
any other failure; 3 if a replay found differences.`,
		Example: `  verdict serve
  verdict plan -f examples/node.yaml`,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.CompletionOptions.DisableDefaultCmd = true
	root.AddCommand(newServe(), newPlan(), newInject(), newOperate(), newReplay(), newPolicy(), newVersion())
	return root
}

// sayf writes one line to standard error, whatever its arguments hold.
func sayf(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.ErrOrStderr(), "verdict: "+plain.Text(fmt.Sprintf(format, args...)))
}
