package release

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/blang/semver/v4"
	"github.com/go-logr/logr"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/yamldoc"
)

const (
	keepGraphFor   = 10 * time.Minute
	keepFailureFor = 3 * time.Second
	fetchTimeout   = 10 * time.Second
	maxGraphBytes  = 64 << 20
)

// Graph finds the image of a pinned version. It keeps each channel for ten minutes,
// and is safe for concurrent use.
type Graph struct {
	fetch func(ctx context.Context, channel string) ([]byte, error)
	name  string
	now   func() time.Time

	mu       sync.Mutex
	channels map[string]channelGraph
}

type channelGraph struct {
	payloads map[string]string // nil if it could not be read
	until    time.Time
}

type graphNode struct{ Version, Payload string }

// NewGraph takes the http or https URL of a Cincinnati endpoint, or the path of a
// file that holds such an endpoint's reply. Nothing is read until a pin needs it.
// A nil client is http.DefaultClient.
func NewGraph(location string, client *http.Client) (*Graph, error) {
	g := &Graph{name: location, now: time.Now, channels: map[string]channelGraph{}}
	if location != "" && !strings.Contains(location, "://") {
		g.fetch = func(context.Context, string) ([]byte, error) { return yamldoc.ReadFile(location, maxGraphBytes) }
		return g, nil
	}
	endpoint, err := url.Parse(location)
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, errors.New("the release graph must be a file, or an http or https URL")
	}
	if client == nil {
		client = http.DefaultClient
	}
	g.name = endpoint.Redacted()
	g.fetch = func(ctx context.Context, channel string) ([]byte, error) {
		return fetchChannel(ctx, client, *endpoint, channel)
	}
	return g, nil
}

func (g *Graph) lookup(ctx context.Context, channel, pin string) *verdictv1.GraphLookup {
	version, err := semver.Parse(pin)
	if g == nil || g.fetch == nil || err != nil { // The rule rejects such a pin before it reads the lookup.
		return &verdictv1.GraphLookup{Outcome: verdictv1.GraphOutcome_GRAPH_OUTCOME_UNAVAILABLE}
	}
	if channel == "" {
		channel = fmt.Sprintf("fast-%d.%d", version.Major, version.Minor)
	}
	payloads := g.channel(ctx, channel)
	switch payload, found := payloads[pin]; {
	case payloads == nil:
		return &verdictv1.GraphLookup{Outcome: verdictv1.GraphOutcome_GRAPH_OUTCOME_UNAVAILABLE}
	case !found:
		return &verdictv1.GraphLookup{Outcome: verdictv1.GraphOutcome_GRAPH_OUTCOME_NOT_FOUND}
	default:
		return &verdictv1.GraphLookup{Outcome: verdictv1.GraphOutcome_GRAPH_OUTCOME_FOUND, Payload: payload}
	}
}

func (g *Graph) channel(ctx context.Context, name string) map[string]string {
	g.mu.Lock()
	defer g.mu.Unlock()
	if known := g.channels[name]; g.now().Before(known.until) {
		return known.payloads
	}
	keep := keepGraphFor
	payloads, err := g.read(ctx, name)
	if err != nil {
		logr.FromContextOrDiscard(ctx).Error(err, "The release graph could not be read")
		keep = keepFailureFor
	}
	g.channels[name] = channelGraph{payloads, g.now().Add(keep)}
	return payloads
}

func (g *Graph) read(ctx context.Context, channel string) (map[string]string, error) {
	data, err := g.fetch(ctx, channel)
	if err != nil {
		return nil, err
	}
	var graph struct{ Nodes []graphNode }
	if data, err = yamldoc.Text(data); err == nil {
		err = json.Unmarshal(data, &graph)
	}
	// An error page must not pass for a graph without the pin, which would reject it.
	if err == nil && graph.Nodes == nil {
		err = errors.New(`it has no "nodes"`)
	} else if err == nil && len(graph.Nodes) > 0 && !slices.ContainsFunc(graph.Nodes, func(n graphNode) bool { return n.Version != "" }) {
		err = errors.New(`none of its "nodes" has a "version"`)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a release graph in JSON: %w", g.name, err)
	}
	payloads := map[string]string{}
	for _, node := range graph.Nodes {
		if _, earlier := payloads[node.Version]; !earlier {
			payloads[node.Version] = node.Payload
		}
	}
	return payloads, nil
}

func fetchChannel(ctx context.Context, client *http.Client, endpoint url.URL, channel string) ([]byte, error) {
	query := endpoint.Query()
	query.Set("channel", channel)
	query.Set("arch", "multi")
	endpoint.RawQuery = query.Encode()
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/vnd.redhat.cincinnati.v1+json")
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", endpoint.Redacted(), response.Status)
	}
	return yamldoc.Read(response.Body, maxGraphBytes)
}
