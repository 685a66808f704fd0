package cli

import (
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/plain"
	"github.com/operator-verdict/verdict/cmd/verdict/internal/replay"
	"github.com/operator-verdict/verdict/cmd/verdict/internal/report"
)

type replayCommand struct {
	decider     deciderFlags
	files       []string
	output      string
	maxSubjects int
}

func newReplay() *cobra.Command {
	var c replayCommand
	cmd := &cobra.Command{
		Use:   "replay -f LOG... [--policy FILE | --server ADDRESS]",
		Short: "Ask logged requests again, and report the answers that change",
		Long: `Ask every request of a decision log again, under a new policy or of a new build,
and report what changes. Revisions, traces and wording are not differences.

The exit status is 3 if answers differ, and 2 if a line is not one of a decision
log. A torn last line is reported and is no failure.`,
		Example: `  verdict replay -f decisions.jsonl --policy examples/policy/canary.yaml
  verdict replay -f logs/*.jsonl.gz --server 127.0.0.1:8980 -o json`,
		RunE: c.run,
	}
	f := cmd.Flags()
	f.StringArrayVarP(&c.files, "filename", "f", nil, "a decision log `file`, plain or gzipped, or - for standard input; repeatable")
	choiceFlag(f, &c.output, "output", "o", "text", "the output's form", "text", "json")
	f.IntVar(&c.maxSubjects, "max-subjects", 10_000, "how many differing subjects to list; all are counted")
	c.decider.add(f, 30*time.Second)
	_ = cmd.MarkFlagRequired("filename") // The flag exists.
	return cmd
}

func (c *replayCommand) run(cmd *cobra.Command, more []string) error {
	decider, err := c.decider.open(cmd)
	if err != nil {
		return err
	}
	defer decider.close()
	replayer := &replay.Replayer{Conn: decider.labelled(), MaxSubjects: c.maxSubjects, Warn: func(err error) { sayf(cmd, "%v", err) }}
	names := slices.Concat(c.files, more)
	// A server logs the calls of a replay too. Read to its end, its own log would never end.
	sizes := make([]int64, len(names))
	for i, name := range names {
		sizes[i] = math.MaxInt64
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			sizes[i] = info.Size()
		} else if err == nil && info.IsDir() {
			return badInputf("%s is a folder; name the logs in it, as in -f %s", name, filepath.Join(name, "*.jsonl"))
		}
	}
	for i, name := range names {
		if err := replayFile(cmd, replayer, name, sizes[i]); err != nil {
			return err
		}
	}

	result := replayer.Report()
	if result.Calls+result.BadLines == 0 {
		sayf(cmd, "the log has no calls, so nothing was tested")
	}
	if c.output == "json" {
		err = report.WriteJSON(cmd.OutOrStdout(), result)
	} else {
		err = result.WriteText(cmd.OutOrStdout())
	}
	switch {
	case err != nil:
		return err
	case result.BadLines > 0:
		return badInputf("%s could not be replayed", plain.Count(result.BadLines, "line"))
	case result.Different > 0:
		return exitError{status: exitDiffers}
	default:
		return nil
	}
}

func replayFile(cmd *cobra.Command, replayer *replay.Replayer, name string, size int64) error {
	if name == "-" {
		return replayer.Replay(cmd.Context(), "standard input", cmd.InOrStdin())
	}
	file, err := os.Open(name) //nolint:gosec // The user names the file.
	if err != nil {
		return badInput(err)
	}
	defer func() { _ = file.Close() }()
	return replayer.Replay(cmd.Context(), name, io.LimitReader(file, size))
}
