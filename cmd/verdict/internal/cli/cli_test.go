package cli

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/terminal"
	"github.com/operator-verdict/verdict/internal/testutil/testcases"
)

type outcome struct {
	status         int
	stdout, stderr string
}

func run(stdin string, args ...string) outcome {
	var stdout, stderr strings.Builder
	status := Run(context.Background(), args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

// example returns a file of examples/, with pairs of old and new text replaced.
func example(t *testing.T, name string, edits ...string) string {
	return strings.NewReplacer(edits...).Replace(testcases.Read(t, "examples/"+name+".yaml"))
}

func join(documents ...string) string { return strings.Join(documents, "---\n") }

func file(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// decided has "name ACTION Reason" for each decision of `plan -o json`.
func (o outcome) decided(t *testing.T) (all []string) {
	var printed struct {
		Decisions []struct {
			Subject        terminal.Subject
			Action, Reason string
		}
	}
	require.NoError(t, json.Unmarshal([]byte(o.stdout), &printed), o.stderr)
	for _, d := range printed.Decisions {
		all = append(all, d.Subject.Name+" "+d.Action+" "+d.Reason)
	}
	return all
}

func TestEveryCommandsHelpHasAnExample(t *testing.T) {
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		help := run("", append(strings.Fields(cmd.CommandPath())[1:], "--help")...)
		assert.Contains(t, help.stdout, "Examples:\n  "+cmd.CommandPath())
		for _, sub := range cmd.Commands() {
			check(sub)
		}
	}
	check(newRoot())
}

func TestBadUsageExitsWith2AndSaysWhatToDo(t *testing.T) {
	t.Setenv("KUBECONFIG", "")
	for args, want := range map[string]string{
		"plna":                    "Did you mean this? plan",
		"plan":                    "either -f FILE or --kubeconfig FILE",
		"plan -f missing.yaml":    "missing.yaml",
		"plan -f - -o yaml":       `"yaml" is not one of text, json`,
		"plan -f - --label stage": "write it like stage=canary",
		"plan -f - --policy=":     "--policy is empty",
		"plan -f - --policy p --server 127.0.0.1:1":        "give one of them",
		"plan -f - --tls-ca ca.crt":                        "--tls-ca needs --server",
		"plan -f - --control-plane-namespace=":             "--control-plane-namespace is empty",
		"plan -f - --release-graph=":                       "--release-graph is empty",
		"plan -f - --decision-log=":                        "--decision-log is empty",
		"operate --kubeconfig missing --guest-kubeconfig=": "--guest-kubeconfig is empty",
		"replay -f .":                 ". is a folder",
		"plan --kubeconfig missing":   "kubeconfig missing",
		"inject -f -":                 "required flag(s)",
		"replay -f missing.jsonl":     "missing.jsonl",
		"policy":                      "check or defaults",
		"policy check missing.yaml":   "missing.yaml",
		"serve --listen :8980":        "is not a loopback address",
		"serve --policy missing.yaml": "missing.yaml",
	} {
		o := run("", strings.Fields(args)...)
		assert.Equal(t, exitBadInput, o.status, args)
		assert.Contains(t, o.stderr, want, args)
		assert.Empty(t, o.stdout, args)
	}
}

func TestTheFlagsAndCommandsAreKept(t *testing.T) {
	var offered []string
	var list func(*cobra.Command)
	list = func(cmd *cobra.Command) {
		offered = append(offered, cmd.CommandPath())
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			offered = append(offered, strings.TrimSuffix(cmd.CommandPath()+" --"+f.Name+" -"+f.Shorthand, " -"))
		})
		for _, sub := range cmd.Commands() {
			list(sub)
		}
	}
	list(newRoot())
	assert.Equal(t, testcases.Read(t, "api/flags.txt"), strings.Join(offered, "\n")+"\n",
		"add a new flag to api/flags.txt, and never rename or remove one")
}
