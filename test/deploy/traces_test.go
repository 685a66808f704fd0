package deploy_test

import (
	"bytes"
	"context"
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	collectorv1 "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracev1 "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
)

// collector keeps the spans that it is sent.
type collector struct {
	collectorv1.UnimplementedTraceServiceServer

	mu    sync.Mutex
	spans []*tracev1.Span
}

// startCollector also returns the chart's values that send traces to it.
func startCollector(t *testing.T) (*collector, []string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	c := &collector{}
	server := grpc.NewServer()
	collectorv1.RegisterTraceServiceServer(server, c)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	endpoint := "http://" + listener.Addr().String()
	return c, []string{"--set-string", "env[0].name=OTEL_EXPORTER_OTLP_ENDPOINT,env[0].value=" + endpoint +
		",env[1].name=OTEL_BSP_SCHEDULE_DELAY,env[1].value=50"}
}

func (c *collector) Export(
	_ context.Context, request *collectorv1.ExportTraceServiceRequest,
) (*collectorv1.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, resource := range request.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			c.spans = append(c.spans, scope.GetSpans()...)
		}
	}
	return &collectorv1.ExportTraceServiceResponse{}, nil
}

// reasonsUnder returns the reasons that the server gave in the traces that have a span of this name.
func (c *collector) reasonsUnder(name string) (reasons []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, root := range c.spans {
		for _, span := range c.spans {
			if root.GetName() != name || !bytes.Equal(span.GetTraceId(), root.GetTraceId()) {
				continue
			}
			for _, attribute := range span.GetAttributes() {
				if attribute.GetKey() == "verdict.reason" {
					reasons = append(reasons, attribute.GetValue().GetStringValue())
				}
			}
		}
	}
	return reasons
}
