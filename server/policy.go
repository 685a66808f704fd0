package server

import (
	"github.com/operator-verdict/verdict/internal/reload"
	"github.com/operator-verdict/verdict/policy"
)

func (s *Server) openPolicy() error {
	s.engine = policy.NewEngine(policy.Default())
	s.decide = s.engine.Decide
	s.metrics.followPolicy(s.engine)
	path := s.config.PolicyFile
	if path == "" {
		return nil
	}
	file, err := reload.New(func(contents [][]byte) (*policy.Policy, error) { return policy.Parse(path, contents[0]) }, path)
	if err != nil {
		return err
	}
	s.engine.SetPolicy(file.Get())
	s.chores = append(s.chores, func() { s.reloadPolicy(file) })
	return nil
}

func (s *Server) reloadPolicy(file *reload.Value[policy.Policy]) {
	acted, err := file.Poll()
	if !acted {
		return
	}
	logger, old := s.config.Logger, s.engine.Policy()
	if err != nil {
		logger.Error("the policy file is not valid, so the last good one stays", "error", err.Error(), "revision", old.Revision())
		s.metrics.policyLoadOK.Set(0)
		s.metrics.policyLoadFailures.Inc()
		return
	}
	p := file.Get()
	logger.Info("policy loaded", "revision", p.Revision(), "serial", p.Serial())
	if p.Revision() != old.Revision() && p.Serial() == old.Serial() {
		logger.Warn("the settings changed and the serial did not, so clients may alternate between replicas' answers; raise it with each change", "serial", p.Serial())
	}
	if p.Serial() < old.Serial() {
		logger.Warn("the serial went down, so clients will hold for a few minutes; to roll back at once, raise it", "serial", p.Serial(), "previous", old.Serial())
	}
	s.engine.SetPolicy(p)
	s.metrics.policyLoadOK.Set(1)
}
