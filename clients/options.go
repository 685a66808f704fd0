package clients

import (
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/go-logr/logr"
	"google.golang.org/grpc"
	"k8s.io/client-go/rest"
)

// An Option changes how Dial connects.
type Option func(*options)

type options struct {
	tls, insecure                        bool
	caFile, certFile, keyFile, tokenFile string
	serverName                           string
	labels, operatorLabels               map[string]string
	pair                                 *tls.Certificate
	logger                               logr.Logger
	timeout, serialMemory                time.Duration
	fallback                             grpc.ClientConnInterface
	err                                  error
}

// WithCA connects over TLS and trusts the CAs in a file, which is read again when it changes.
func WithCA(file string) Option {
	return func(o *options) {
		o.tls = true
		o.caFile = o.requireFile("WithCA", file)
	}
}

// WithSystemCAs connects over TLS and trusts the system's CAs.
func WithSystemCAs() Option { return func(o *options) { o.tls = true } }

// WithServerName expects this name in the server's certificate, instead of the target's host.
func WithServerName(name string) Option {
	return func(o *options) {
		o.tls = true
		o.serverName = name
	}
}

// WithClientCertificate proves the caller with a certificate. When its files change,
// calls move to new connections that use the new pair.
func WithClientCertificate(certFile, keyFile string) Option {
	return func(o *options) {
		o.tls = true
		o.certFile = o.requireFile("WithClientCertificate", certFile)
		o.keyFile = o.requireFile("WithClientCertificate", keyFile)
	}
}

// WithKubeconfigCertificate proves the caller with the client certificate that it uses
// for an API server. One that the config holds as data is taken once, which suits a
// process that restarts when its certificate rotates, as a gardenlet does.
func WithKubeconfigCertificate(config *rest.Config) Option {
	return func(o *options) {
		o.tls = true
		if len(config.CertData) == 0 && config.CertFile != "" {
			WithClientCertificate(config.CertFile, config.KeyFile)(o)
			return
		}
		pair, err := tls.X509KeyPair(config.CertData, config.KeyData)
		if err != nil {
			o.err = fmt.Errorf("the kubeconfig has no usable client certificate: %w", err)
		}
		o.pair = &pair
	}
}

// WithLogger takes the connection's own log lines, which go to klog by default.
// The lines about a decision go to the logger of the call's context, if it has one.
func WithLogger(logger logr.Logger) Option { return func(o *options) { o.logger = logger } }

// WithToken proves the caller with the projected service account token in a file,
// which is read again when it changes. It implies TLS, even on loopback.
func WithToken(file string) Option {
	return func(o *options) {
		o.tls = true
		o.tokenFile = o.requireFile("WithToken", file)
	}
}

// WithInsecure allows plain text to an address that is not loopback. Whoever is on
// the path can then choose the answers.
func WithInsecure() Option { return func(o *options) { o.insecure = true } }

// WithLabels puts the caller's own labels over those of each request, for the
// policy's overrides to select.
func WithLabels(labels map[string]string) Option {
	return func(o *options) { o.labels = maps.Clone(labels) }
}

// WithTimeout bounds each call with its retries. The default is two seconds.
func WithTimeout(timeout time.Duration) Option { return func(o *options) { o.timeout = timeout } }

// WithSerialMemory sets how long after seeing a policy's serial the connection
// refuses answers with a lower one. It should exceed the time that a change takes
// to reach every replica, and is how long a rollback to an old file waits. The
// default is five minutes, and zero turns the check off.
func WithSerialMemory(memory time.Duration) Option {
	return func(o *options) { o.serialMemory = memory }
}

// WithFallback answers from an engine while the service is unavailable, instead of
// waiting. Give it the fleet's policy, as policy.NewEngine(p): its answers are
// refused if that decision's rule or settings are not those that the service last had.
func WithFallback(engine grpc.ClientConnInterface) Option {
	return func(o *options) {
		o.fallback = engine
		if engine == nil {
			o.err = errors.New("WithFallback needs an engine")
		}
	}
}

// requireFile records an error for an empty name. That keeps an unset variable from
// silently turning a protection off.
func (o *options) requireFile(option, file string) string {
	if file == "" {
		o.err = errors.New(option + " needs the name of a file")
	}
	return file
}

// callerLabels returns those of WithLabels and WithOperator together.
func (o *options) callerLabels() map[string]string {
	labels := map[string]string{}
	maps.Copy(labels, o.labels)
	maps.Copy(labels, o.operatorLabels)
	return labels
}
