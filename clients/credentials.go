package clients

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/go-logr/logr"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/operator-verdict/verdict/internal/reload"
	"github.com/operator-verdict/verdict/internal/transport"
)

// rotatingCredentials makes each handshake and each call with the last good files.
type rotatingCredentials struct {
	credentials.TransportCredentials // nil for plain text

	serverName string
	ca         *reload.Value[reload.Authorities]
	pair       *reload.Value[tls.Certificate]
	fixedPair  *tls.Certificate
	token      *reload.Value[string]
	logger     logr.Logger
}

func newCredentials(to target, o options) (c *rotatingCredentials, err error) {
	c = &rotatingCredentials{
		serverName: cmp.Or(o.serverName, strings.TrimSuffix(to.host, ".")),
		fixedPair:  o.pair,
		logger:     o.logger,
	}
	switch {
	case o.tls && o.insecure:
		return nil, errors.New(
			"an insecure connection cannot be combined with a CA, certificate or token: those need TLS")
	case !o.tls && !o.insecure && !transport.IsLoopback(to.address()):
		return nil, fmt.Errorf(
			"%s is not a loopback address, so it needs TLS: name a CA, or ask for an insecure connection", to.address())
	case !o.tls:
		return c, nil
	}
	c.TransportCredentials = credentials.NewTLS(nil)
	if o.caFile != "" {
		c.ca, err = reload.CA(o.caFile)
	}
	if o.certFile != "" && err == nil {
		c.pair, err = reload.KeyPair(o.certFile, o.keyFile)
	}
	if o.tokenFile != "" && err == nil {
		c.token, err = reload.Token(o.tokenFile)
	}
	return c, err
}

func (c *rotatingCredentials) dialOptions() []grpc.DialOption {
	if c.TransportCredentials == nil {
		return []grpc.DialOption{grpc.WithTransportCredentials(insecure.NewCredentials())}
	}
	options := []grpc.DialOption{grpc.WithTransportCredentials(c)}
	if c.token != nil {
		options = append(options, grpc.WithPerRPCCredentials(bearer{c.token}))
	}
	return options
}

// poll reads the files again. It returns true if the connections should be made anew.
func (c *rotatingCredentials) poll() (reconnect bool) {
	poll(c.token, c.logger)
	newCA := poll(c.ca, c.logger)
	newPair := poll(c.pair, c.logger)
	return newCA || newPair
}

func poll[T any](files *reload.Value[T], logger logr.Logger) bool {
	if files == nil {
		return false
	}
	changed, err := files.Poll()
	if err != nil {
		logger.Error(err, "The new credentials are not valid, so the last good ones stay")
	}
	return changed && err == nil
}

func (c *rotatingCredentials) Clone() credentials.TransportCredentials { return c }

func (c *rotatingCredentials) ClientHandshake(
	ctx context.Context, _ string, conn net.Conn,
) (net.Conn, credentials.AuthInfo, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if c.ca != nil {
		config.RootCAs = c.ca.Get().Pool
	}
	if c.pair != nil {
		config.Certificates = []tls.Certificate{*c.pair.Get()}
	} else if c.fixedPair != nil {
		config.Certificates = []tls.Certificate{*c.fixedPair}
	}
	return credentials.NewTLS(config).ClientHandshake(ctx, c.serverName, conn)
}

type bearer struct{ token *reload.Value[string] }

func (bearer) RequireTransportSecurity() bool { return true }

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + *b.token.Get()}, nil
}
