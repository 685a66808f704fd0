package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"

	"github.com/operator-verdict/verdict/internal/decisionlog"
	"github.com/operator-verdict/verdict/policy"
	"github.com/operator-verdict/verdict/test/bench/requests"
	"github.com/operator-verdict/verdict/test/internal/harness"
)

const (
	replayLines   = 1_000_000
	distinctLines = 50_000
	exitDiffers   = 3
)

// replay pipes a log of all five decisions into `verdict replay`, under a policy
// that changes the canary clusters' sidecars.
func (b *bench) replay(ctx context.Context) error {
	var log, out bytes.Buffer
	recorder := &decisionlog.Recorder{
		ClientConnInterface: policy.NewEngine(policy.Default()),
		Out:                 &log,
		Caller:              "cert:operator",
	}
	call := asking(recorder, requests.Mixed(distinctLines/len(decisions)))
	for n := range distinctLines {
		if err := call(ctx, n); err != nil {
			return err
		}
	}
	copies := make([]io.Reader, replayLines/distinctLines)
	for i := range copies {
		copies[i] = bytes.NewReader(log.Bytes())
	}

	canary := harness.Path("examples", "policy", "canary.yaml")
	cmd := exec.CommandContext(ctx, b.verdict, "replay", "-f", "-", "--policy", canary, "-o", "json")
	cmd.Stdin = io.MultiReader(copies...)
	cmd.Stdout = &out
	c, err := runToEnd(cmd, exitDiffers)
	if err != nil {
		return err
	}
	var report struct {
		Calls int `json:"calls"`
	}
	if err := json.Unmarshal(out.Bytes(), &report); err != nil {
		return err
	}
	if report.Calls != replayLines {
		return fmt.Errorf("it replayed %d of %d lines", report.Calls, replayLines)
	}
	b.results.Replay = &c
	return nil
}
