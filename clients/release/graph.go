package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/blang/semver/v4"

	"github.com/operator-verdict/verdict/clients/internal/logging"
	"github.com/operator-verdict/verdict/clients/internal/loop"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/fault"
)

const (
	graphLifetime      = 10 * time.Minute
	failureLifetime    = 3 * time.Second
	resolveTimeout     = time.Minute
	slowResultLifetime = time.Minute
	// architecture is the one whose images run on both kinds of node that Karpenter makes.
	architecture    = "multi"
	maxFailureBytes = 500
)

// Graph finds the image of a pinned version. It caches each channel for ten minutes,
// and is safe for concurrent use.
type Graph struct {
	// location is a file or a URL. It is empty if there is a resolver, or nothing to read.
	location string
	client   *http.Client
	resolver Resolver
	// followsControlPlane lets a control plane's spec.updateService replace the location.
	followsControlPlane bool
	now                 func() time.Time

	// mu is never held during a fetch.
	mu      sync.Mutex
	fetches map[fetchKey]*fetch
}

// fetchKey has a location for a channel's graph, and a pin for a Resolver's lookup.
type fetchKey struct{ location, channel, pin string }

// Resolver is an operator's own way to find a version's image, such as HyperShift's VersionResolver.
type Resolver interface {
	// Resolve returns the image. The channel is the control plane's spec.channel, and may be empty.
	// After an error, a class that runs the version keeps it, and any other waits.
	Resolve(ctx context.Context, version, channel string) (string, error)
}

// NewGraph takes the http or https URL of a Cincinnati endpoint, or the path of a
// file that holds such an endpoint's reply. Nothing is read until a pin needs it.
// A nil client is http.DefaultClient, and GraphClient makes one for a private CA.
func NewGraph(location string, client *http.Client) (*Graph, error) {
	if location == "" || isURL(location) {
		if _, err := parseEndpoint(location); err != nil {
			return nil, errors.New("the release graph must be a file, or an http or https URL")
		}
	}
	return &Graph{
		location: location,
		client:   cmp.Or(client, http.DefaultClient),
		now:      time.Now,
		fetches:  map[fetchKey]*fetch{},
	}, nil
}

// NewControlPlaneGraph is NewGraph for an operator that trusts its control plane: it asks the
// endpoint in the control plane's spec.updateService, and the given one where that is empty.
func NewControlPlaneGraph(location string, client *http.Client) (*Graph, error) {
	g, err := NewGraph(location, client)
	if err != nil {
		return nil, err
	}
	g.followsControlPlane = true
	return g, nil
}

// ResolverGraph returns a Graph that leaves each lookup, and any caching, to a Resolver.
func ResolverGraph(resolver Resolver) *Graph {
	return &Graph{resolver: resolver, now: time.Now, fetches: map[fetchKey]*fetch{}}
}

// query is a pin with what its control plane says of where to look it up.
type query struct {
	pin, channel, updateService string
	wait                        patience
}

// lookup returns nil if it leaves a slow graph.
func (g *Graph) lookup(ctx context.Context, q query) *verdictv1.GraphLookup {
	version, err := semver.Parse(q.pin)
	if g == nil || err != nil { // The rule rejects such a pin before it reads the lookup.
		return &verdictv1.GraphLookup{Outcome: verdictv1.GraphOutcome_GRAPH_OUTCOME_UNAVAILABLE}
	}
	channel := cmp.Or(q.channel, fmt.Sprintf("fast-%d.%d", version.Major, version.Minor))
	payloads, err := g.payloads(ctx, q, channel)
	if errors.Is(err, loop.ErrNotYet) {
		return nil
	}
	payload, found := payloads[q.pin]

	result := &verdictv1.GraphLookup{Channel: channel, Architecture: architecture}
	switch {
	case err != nil:
		result.Outcome = verdictv1.GraphOutcome_GRAPH_OUTCOME_UNAVAILABLE
		result.Failure = describeFailure(err)
	case len(payloads) == 0:
		result.Outcome = verdictv1.GraphOutcome_GRAPH_OUTCOME_EMPTY
	case !found:
		result.Outcome = verdictv1.GraphOutcome_GRAPH_OUTCOME_NOT_FOUND
	default:
		result.Outcome = verdictv1.GraphOutcome_GRAPH_OUTCOME_FOUND
		result.Payload = payload
	}
	return result
}

// payloads returns images by their versions.
func (g *Graph) payloads(ctx context.Context, q query, channel string) (map[string]string, error) {
	switch {
	case g.resolver != nil:
		return g.cached(ctx, fetchKey{channel: q.channel, pin: q.pin}, q.wait)
	case g.location == "":
		return nil, errors.New("none is configured")
	case !g.followsControlPlane || q.updateService == "":
		return g.cached(ctx, fetchKey{location: g.location, channel: channel}, q.wait)
	case !isURL(q.updateService):
		return nil, errors.New("the control plane's spec.updateService is not an http or https URL")
	default:
		return g.cached(ctx, fetchKey{location: q.updateService, channel: channel}, q.wait)
	}
}

// cached starts a fetch unless one is under way or still good, and returns its result.
func (g *Graph) cached(ctx context.Context, key fetchKey, wait patience) (map[string]string, error) {
	g.mu.Lock()
	maps.DeleteFunc(g.fetches, func(_ fetchKey, f *fetch) bool { return f.hasExpired(g.now()) })
	f := g.fetches[key]
	if f == nil {
		f = newFetch()
		g.fetches[key] = f
		// Others may come to wait for it, so it does not end with this caller.
		go g.run(context.WithoutCancel(ctx), key, f)
	}
	g.mu.Unlock()
	return f.await(ctx, wait)
}

func (g *Graph) run(ctx context.Context, key fetchKey, f *fetch) {
	defer func() {
		// No controller's recovery covers this goroutine, and it runs the operator's own resolver or transport.
		if cause := recover(); cause != nil {
			f.finish(nil, fmt.Errorf("the lookup panicked: %v", cause), g.now().Add(failureLifetime))
		}
	}()
	if g.resolver != nil {
		g.resolve(ctx, key, f)
		return
	}
	lifetime := graphLifetime
	payloads, err := readChannel(ctx, g.client, key.location, key.channel)
	if err != nil {
		logging.From(ctx).Error(err, "The release graph could not be read")
		lifetime = failureLifetime
	}
	f.finish(payloads, err, g.now().Add(lifetime))
}

// resolve keeps only a slow result, for the callers who left and may be long in coming back.
func (g *Graph) resolve(ctx context.Context, key fetchKey, f *fetch) {
	ctx, cancel := context.WithTimeout(ctx, resolveTimeout)
	defer cancel()
	image, err := g.resolver.Resolve(ctx, key.pin, key.channel)
	until := g.now()
	if f.isSlow() {
		until = until.Add(slowResultLifetime)
	}
	f.finish(map[string]string{key.pin: image}, err, until)
}

// describeFailure leaves out a connection's addresses. The local port changes with each
// try, and the text goes into a condition, which would then be written each time.
func describeFailure(err error) string {
	text := err.Error()
	var connection *net.OpError
	if errors.As(err, &connection) && connection.Err != nil {
		text = strings.Replace(text, connection.Error(), connection.Err.Error(), 1)
	}
	return fault.Clip(text, maxFailureBytes)
}
