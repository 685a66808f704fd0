package server

import (
	"github.com/operator-verdict/verdict/internal/reload"
	"github.com/operator-verdict/verdict/policy"
)

func (s *Server) openPolicy() error {
	s.engine = policy.NewEngine(policy.Default())
	s.decide = s.engine.DecideContext
	s.metrics.followPolicy(s.engine)
	if s.config.PolicyFile == "" {
		return nil
	}
	poll, err := reload.Policy(s.config.PolicyFile, policy.Parse, s.engine.SetPolicy, s.config.Logger)
	if err == nil {
		s.pollers = append(s.pollers, func() { s.reloadPolicy(poll) })
	}
	return err
}

func (s *Server) reloadPolicy(poll func() (bool, error)) {
	old := s.engine.Policy()
	changed, err := poll()
	if err != nil {
		s.metrics.policyLoadOK.Set(0)
		s.metrics.policyLoadFailures.Inc()
	} else if changed {
		s.warnAboutSerial(old, s.engine.Policy())
		s.metrics.policyLoadOK.Set(1)
	}
}

func (s *Server) warnAboutSerial(old, p *policy.Policy) {
	logger := s.config.Logger
	if p.Revision() != old.Revision() && p.Serial() == old.Serial() {
		logger.Warn("the settings changed and the serial did not, so clients may alternate between replicas' answers; "+
			"raise it with each change", "serial", p.Serial())
	}
	if p.Serial() < old.Serial() {
		logger.Warn("the serial went down, so clients will hold for a few minutes; to roll back at once, raise it",
			"serial", p.Serial(), "previous", old.Serial())
	}
}
