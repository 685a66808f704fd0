package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/blang/semver/v4"

	"github.com/operator-verdict/verdict/clients/internal/logging"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/fault"
)

const (
	graphLifetime   = 10 * time.Minute
	failureLifetime = 3 * time.Second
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

	mu       sync.Mutex
	channels map[channelKey]channelGraph
}

type channelKey struct{ location, channel string }

type channelGraph struct {
	payloads map[string]string
	err      error
	until    time.Time
}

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
		channels: map[channelKey]channelGraph{},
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
func ResolverGraph(resolver Resolver) *Graph { return &Graph{resolver: resolver} }

// query is a pin with what its control plane says of where to look it up.
type query struct{ pin, channel, updateService string }

func (g *Graph) lookup(ctx context.Context, q query) *verdictv1.GraphLookup {
	version, err := semver.Parse(q.pin)
	if g == nil || err != nil { // The rule rejects such a pin before it reads the lookup.
		return &verdictv1.GraphLookup{Outcome: verdictv1.GraphOutcome_GRAPH_OUTCOME_UNAVAILABLE}
	}
	channel := cmp.Or(q.channel, fmt.Sprintf("fast-%d.%d", version.Major, version.Minor))
	payloads, err := g.payloads(ctx, q, channel)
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
		image, err := g.resolver.Resolve(ctx, q.pin, q.channel)
		return map[string]string{q.pin: image}, err
	case g.location == "":
		return nil, errors.New("none is configured")
	case !g.followsControlPlane || q.updateService == "":
		return g.cached(ctx, channelKey{g.location, channel})
	case !isURL(q.updateService):
		return nil, errors.New("the control plane's spec.updateService is not an http or https URL")
	default:
		return g.cached(ctx, channelKey{q.updateService, channel})
	}
}

func (g *Graph) cached(ctx context.Context, key channelKey) (map[string]string, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if known := g.channels[key]; g.now().Before(known.until) {
		return known.payloads, known.err
	}
	lifetime := graphLifetime
	payloads, err := readChannel(ctx, g.client, key.location, key.channel)
	if err != nil {
		logging.From(ctx).Error(err, "The release graph could not be read")
		lifetime = failureLifetime
	}
	g.channels[key] = channelGraph{payloads: payloads, err: err, until: g.now().Add(lifetime)}
	return payloads, err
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
