// Package policyfile keeps an engine's policy in step with a file.
package policyfile

import (
	"log/slog"

	"github.com/operator-verdict/verdict/internal/reload"
	"github.com/operator-verdict/verdict/policy"
)

// Follower gives an engine each good version of a policy file.
type Follower struct {
	file   *reload.Value[policy.Policy]
	engine *policy.Engine
	logger *slog.Logger
}

// Follow gives the engine the file's policy, and fails if that is not valid.
func Follow(path string, engine *policy.Engine, logger *slog.Logger) (*Follower, error) {
	file, err := reload.New(func(contents [][]byte) (*policy.Policy, error) { return policy.Parse(path, contents[0]) }, path)
	if err != nil {
		return nil, err
	}
	engine.SetPolicy(file.Get())
	return &Follower{file, engine, logger}, nil
}

// Poll says whether the file changed, and if so whether it is in use. It logs either outcome.
func (f *Follower) Poll() (changed, loaded bool) {
	changed, err := f.file.Poll()
	if err != nil {
		f.logger.Error("the policy file is not valid, so the last good one stays", "error", err.Error(), "revision", f.engine.Policy().Revision())
	} else if changed {
		p := f.file.Get()
		f.logger.Info("policy loaded", "revision", p.Revision(), "serial", p.Serial())
		f.engine.SetPolicy(p)
	}
	return changed, changed && err == nil
}
