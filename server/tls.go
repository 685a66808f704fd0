package server

import (
	"crypto/tls"
	"time"

	"google.golang.org/grpc/credentials"

	"github.com/operator-verdict/verdict/internal/reload"
)

func (s *Server) openTLS() (credentials.TransportCredentials, error) {
	pair, err := reload.KeyPair(s.config.TLSCert, s.config.TLSKey)
	if err != nil {
		return nil, err
	}
	s.follow("serving certificate", pair.Poll)
	s.metrics.followExpiry("serving", func() time.Time { return pair.Get().Leaf.NotAfter })

	forClient := func(*tls.ClientHelloInfo) (*tls.Config, error) {
		config := &tls.Config{
			MinVersion:   tls.VersionTLS12,
			Certificates: []tls.Certificate{*pair.Get()},
			// A resumed session would skip the check against the current CAs.
			SessionTicketsDisabled: true,
		}
		if s.callers != nil && s.callers.clientCA != nil {
			// Probes and callers with a token have no certificate. callers.admit refuses one that has neither.
			config.ClientAuth = tls.VerifyClientCertIfGiven
			config.ClientCAs = s.callers.clientCA.Get().Pool
		}
		return config, nil
	}
	return credentials.NewTLS(&tls.Config{MinVersion: tls.VersionTLS12, GetConfigForClient: forClient}), nil
}

// follow reloads a credential's files from now on.
func (s *Server) follow(what string, poll func() (bool, error)) {
	s.pollers = append(s.pollers, func() {
		acted, err := poll()
		if err != nil {
			s.config.Logger.Error("the new files are not valid, so the last good ones stay",
				"files", what, "error", err.Error())
			s.metrics.tlsLoadFailures.Inc()
		} else if acted {
			s.config.Logger.Info("credentials loaded", "files", what)
		}
	})
}
