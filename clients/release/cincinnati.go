package release

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/operator-verdict/verdict/internal/reload"
	"github.com/operator-verdict/verdict/internal/textfile"
)

const (
	fetchTimeout  = 10 * time.Second
	maxGraphBytes = 64 << 20
)

// GraphClient returns a client for NewGraph that trusts the CAs in a file, as a mirror usually needs.
func GraphClient(caFile string) (*http.Client, error) {
	authorities, err := reload.CA(caFile)
	if err != nil {
		return nil, err
	}
	return &http.Client{Transport: &http.Transport{
		Proxy:           http.ProxyFromEnvironment,
		TLSClientConfig: &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: authorities.Get().Pool},
		IdleConnTimeout: time.Minute,
	}}, nil
}

func isURL(location string) bool { return strings.Contains(location, "://") }

func parseEndpoint(location string) (*url.URL, error) {
	endpoint, err := url.Parse(location)
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, errors.New("its address is not an http or https URL")
	}
	return endpoint, nil
}

// readChannel returns the images of a channel by their versions. A file stands for every channel.
func readChannel(ctx context.Context, client *http.Client, location, channel string) (map[string]string, error) {
	if !isURL(location) {
		data, err := textfile.ReadFile(location, maxGraphBytes)
		if err != nil {
			return nil, err
		}
		return parseGraph(location, data)
	}
	endpoint, err := parseEndpoint(location)
	if err != nil {
		return nil, err
	}
	data, err := fetchChannel(ctx, client, *endpoint, channel)
	if err != nil {
		return nil, err
	}
	return parseGraph(endpoint.Redacted(), data)
}

func fetchChannel(ctx context.Context, client *http.Client, endpoint url.URL, channel string) ([]byte, error) {
	query := endpoint.Query()
	query.Set("channel", channel)
	query.Set("arch", architecture)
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
	return textfile.Read(response.Body, maxGraphBytes)
}

type graphNode struct{ Version, Payload string }

func parseGraph(name string, data []byte) (map[string]string, error) {
	nodes, err := parseNodes(data)
	if err != nil {
		return nil, fmt.Errorf("%s is not a release graph in JSON: %w", name, err)
	}
	payloads := map[string]string{}
	for _, node := range nodes {
		if _, earlier := payloads[node.Version]; !earlier {
			payloads[node.Version] = node.Payload
		}
	}
	return payloads, nil
}

// parseNodes refuses other JSON, since an error page that passed for a graph without the pin would reject it.
func parseNodes(data []byte) ([]graphNode, error) {
	text, err := textfile.Text(data)
	if err != nil {
		return nil, err
	}
	var graph struct{ Nodes []graphNode }
	if err := json.Unmarshal(text, &graph); err != nil {
		return nil, err
	}
	hasVersion := func(node graphNode) bool { return node.Version != "" }
	switch {
	case graph.Nodes == nil:
		return nil, errors.New(`it has no "nodes"`)
	case len(graph.Nodes) > 0 && !slices.ContainsFunc(graph.Nodes, hasVersion):
		return nil, errors.New(`none of its "nodes" has a "version"`)
	default:
		return graph.Nodes, nil
	}
}
