package operate

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/fleet"
)

const (
	probeInterval = 5 * time.Second
	probeTimeout  = 10 * time.Second
)

// sight knows whether the caches can still follow their clusters. A cache whose requests
// are refused keeps its last objects and stays synced, so it cannot tell by itself.
type sight struct {
	logger logr.Logger

	mu sync.Mutex
	// failing has the URLs whose last request failed.
	failing map[string]bool
}

func newSight(logger logr.Logger) *sight { return &sight{logger: logger, failing: map[string]bool{}} }

func (s *sight) isBlind() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.failing) > 0
}

func (s *sight) fail(url, cause string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.failing[url] {
		s.logger.Info("Not ready: a cluster cannot be read", "url", url, "cause", cause)
	}
	s.failing[url] = true
}

func (s *sight) succeed(url string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.failing[url] {
		return
	}
	delete(s.failing, url)
	if len(s.failing) == 0 {
		s.logger.Info("Every cluster can be read again")
	}
}

// cacheClient returns the HTTP client for a cluster's cache.
func (s *sight) cacheClient(c *fleet.Cluster) (*http.Client, error) {
	config := rest.CopyConfig(c.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return cacheTransport{s, next} })
	return rest.HTTPClientFor(config)
}

// probe asks a cluster for its API versions until ctx ends. A watch that is open outlives its
// credentials, so without this their refusal would show only minutes later.
func (s *sight) probe(ctx context.Context, c *fleet.Cluster) error {
	api, err := discovery.NewDiscoveryClientForConfig(c.Config)
	if err != nil {
		return err
	}
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		err := api.RESTClient().Get().AbsPath("/api").Timeout(probeTimeout).Do(ctx).Error()
		if err == nil {
			s.succeed(c.Config.Host)
		} else if ctx.Err() == nil {
			s.fail(c.Config.Host, err.Error())
		}
	}, probeInterval)
	return nil
}

// cacheTransport tells a sight how a cache's lists and watches fare.
type cacheTransport struct {
	sight *sight
	next  http.RoundTripper
}

// RoundTrip implements http.RoundTripper.
func (t cacheTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	url := request.URL.Scheme + "://" + request.URL.Host + request.URL.Path
	switch {
	case request.Context().Err() != nil: // The cache is stopping.
	case err != nil:
		t.sight.fail(url, err.Error())
	case slices.Contains(listInstead, response.StatusCode):
	case response.StatusCode != http.StatusOK:
		t.sight.fail(url, response.Status)
	case request.URL.Query().Get("watch") == "true": // A list alone goes stale at once.
		t.sight.succeed(url)
	}
	return response, err
}

// listInstead are the answers of a server that lacks an old resource version or streaming lists.
// The cache then makes a plain list at once.
var listInstead = []int{http.StatusGone, http.StatusUnprocessableEntity}
