package fleet

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"reflect"
	"sync"
	"time"

	"github.com/go-logr/logr"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // It registers the auth provider.
	"k8s.io/client-go/rest"

	"github.com/operator-verdict/verdict/internal/reload"
)

// rotatingTransport sends each request with the credentials and the CA that its Source has by then.
type rotatingTransport struct {
	// source names its context, so that `kubectl config use-context` does not move a running process.
	source Source
	// once is true of a source that can be neither read again nor written.
	once   bool
	logger logr.Logger

	mu      sync.Mutex
	config  *rest.Config
	current http.RoundTripper
	readAt  time.Time
	// problem is the last one that was logged.
	problem string
}

func newRotatingTransport(source Source, first loaded, logger logr.Logger) (*rotatingTransport, error) {
	source.Context = first.context
	t := &rotatingTransport{
		source: source,
		once:   source.hasPipe(),
		logger: logger.WithValues("kubeconfig", source.Kubeconfig, "context", source.Context),
		readAt: time.Now(),
	}
	return t, t.use(first.config)
}

// RoundTrip implements http.RoundTripper.
func (t *rotatingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	return t.refresh().RoundTrip(request)
}

// refresh reads the source again if that is due, and returns the transport to use.
func (t *rotatingTransport) refresh() http.RoundTripper {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.once || time.Since(t.readAt) < reload.Interval {
		return t.current
	}
	t.readAt = time.Now()
	err := t.reload()
	if err == nil {
		t.problem = ""
	} else if err.Error() != t.problem {
		t.problem = err.Error()
		t.logger.Error(err, "The kubeconfig cannot be used; the last good one stays")
	}
	return t.current
}

func (t *rotatingTransport) reload() error {
	next, err := t.source.load()
	if err != nil || sameAccess(t.config, next.config) {
		return err
	}
	if next.config.Host != t.config.Host {
		// The caches hold the first server's objects, and the new credentials are not meant for it.
		return fmt.Errorf("its server changed from %s to %s, which takes a restart", t.config.Host, next.config.Host)
	}
	old := t.current
	if err := t.use(next.config); err != nil {
		return err
	}
	utilnet.CloseIdleConnectionsFor(old)
	t.logger.Info("The kubeconfig changed, and is in use")
	return nil
}

func (t *rotatingTransport) use(config *rest.Config) error {
	prepared := *config
	if config.AuthProvider != nil {
		// client-go keeps one provider for each address, with the tokens that it saw first.
		// The address serves only as that key, so other tokens are given another.
		key := fmt.Sprintf("%s %x", config.Host, sha256.Sum256(fmt.Append(nil, config.AuthProvider.Config)))
		provider, err := rest.GetAuthProvider(key, config.AuthProvider, tokenSaver{t, config.AuthConfigPersister})
		if err != nil {
			return err
		}
		prepared.AuthProvider = nil
		prepared.Wrap(provider.WrapTransport)
	}
	transport, err := rest.TransportFor(&prepared)
	if err != nil {
		return err
	}
	t.config = config
	t.current = transport
	return nil
}

// sameAccess compares all but the functions, which are never equal.
func sameAccess(a, b *rest.Config) bool {
	withoutFunctions := func(config rest.Config) rest.Config {
		config.Proxy = nil
		config.AuthConfigPersister = nil
		return config
	}
	return reflect.DeepEqual(withoutFunctions(*a), withoutFunctions(*b))
}

// tokenSaver writes refreshed tokens back as kubectl does, since a refresh token may work only once.
// Where it cannot, as in a mounted Secret, they last as long as the process.
type tokenSaver struct {
	transport *rotatingTransport
	file      rest.AuthProviderConfigPersister
}

// Persist implements rest.AuthProviderConfigPersister.
func (s tokenSaver) Persist(tokens map[string]string) error {
	if s.transport.once || s.file == nil {
		return nil
	}
	if err := s.file.Persist(tokens); err != nil {
		s.transport.logger.Info("The refreshed tokens could not be saved", "cause", err.Error())
	}
	return nil
}
