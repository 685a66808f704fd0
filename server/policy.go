package server

import (
	"github.com/operator-verdict/verdict/internal/policyfile"
	"github.com/operator-verdict/verdict/policy"
)

func (s *Server) openPolicy() error {
	s.engine = policy.NewEngine(policy.Default())
	s.decide = s.engine.Decide
	s.metrics.followPolicy(s.engine)
	if s.config.PolicyFile == "" {
		return nil
	}
	file, err := policyfile.Follow(s.config.PolicyFile, s.engine, s.config.Logger)
	if err == nil {
		s.chores = append(s.chores, func() { s.reloadPolicy(file) })
	}
	return err
}

func (s *Server) reloadPolicy(file *policyfile.Follower) {
	old := s.engine.Policy()
	switch changed, loaded := file.Poll(); {
	case loaded:
		s.checkSerial(old, s.engine.Policy())
		s.metrics.policyLoadOK.Set(1)
	case changed:
		s.metrics.policyLoadOK.Set(0)
		s.metrics.policyLoadFailures.Inc()
	}
}

func (s *Server) checkSerial(old, p *policy.Policy) {
	logger := s.config.Logger
	if p.Revision() != old.Revision() && p.Serial() == old.Serial() {
		logger.Warn("the settings changed and the serial did not, so clients may alternate between replicas' answers; raise it with each change", "serial", p.Serial())
	}
	if p.Serial() < old.Serial() {
		logger.Warn("the serial went down, so clients will hold for a few minutes; to roll back at once, raise it", "serial", p.Serial(), "previous", old.Serial())
	}
}
