package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/test/internal/harness"
)

var opaBinary = harness.Path("bin", "tools", "opa")

// inRego lists the decisions that rego/ has.
var inRego = []string{"release", "node"}

// startOPA starts OPA's server, and fails unless it gives every one of the answers.
func startOPA(ctx context.Context, requests []contract.Request, answers []contract.Response) (*target, error) {
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	client, err := newOPAClient("http://"+address, requests)
	if err != nil {
		return nil, err
	}
	p, err := startListening(exec.CommandContext(ctx, opaBinary, "run", "--server", "--addr", address,
		"--skip-version-check", "--log-level", "error", harness.Path("test", "bench", "rego")), address)
	if err != nil {
		return nil, err
	}
	t := &target{
		process: p,
		name:    opa,
		address: address,
		hangUp:  client.http.CloseIdleConnections,
		call: func(ctx context.Context, n int) error {
			_, err := client.ask(ctx, n)
			return err
		},
	}
	if err := client.checkAnswers(ctx, answers); err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

// opaClient encodes its requests beforehand and does not decode what it times,
// which leaves OPA more of the machine than verdict gets.
type opaClient struct {
	http   *http.Client
	method *contract.Method
	url    string
	bodies [][]byte
}

func newOPAClient(server string, requests []contract.Request) (*opaClient, error) {
	method := contract.For(requests[0])
	c := &opaClient{
		http: &http.Client{
			Timeout: callTimeout,
			Transport: &http.Transport{
				MaxConnsPerHost:     callers,
				MaxIdleConnsPerHost: callers,
				DisableCompression:  true,
			},
		},
		method: method, url: server + "/v1/data/verdict/" + method.Decision + "/response",
	}
	for _, request := range requests {
		input, err := protojson.Marshal(request)
		if err != nil {
			return nil, err
		}
		body, err := json.Marshal(map[string]json.RawMessage{"input": input})
		if err != nil {
			return nil, err
		}
		c.bodies = append(c.bodies, body)
	}
	return c, nil
}

func (c *opaClient) ask(ctx context.Context, n int) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(c.bodies[n%len(c.bodies)]))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("OPA answered %s: %s", response.Status, body)
	}
	return body, err
}

// checkAnswers compares whole responses, but for the policy's revision.
func (c *opaClient) checkAnswers(ctx context.Context, answers []contract.Response) error {
	for n, want := range answers {
		body, err := c.ask(ctx, n)
		if err != nil {
			return err
		}
		var reply struct {
			Result json.RawMessage `json:"result"`
		}
		got := c.method.NewResponse()
		if json.Unmarshal(body, &reply) != nil || protojson.Unmarshal(reply.Result, got) != nil {
			return fmt.Errorf("OPA gives no response to %s\nit says: %s", c.bodies[n], body)
		}
		c.method.SetPolicy(got, want.GetPolicy())
		if !proto.Equal(want, got) {
			return fmt.Errorf("OPA's answer differs for %s\nverdict: %v\nOPA:     %v", c.bodies[n], want, got)
		}
	}
	return nil
}
