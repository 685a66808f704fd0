package scenarios

import (
	"context"
	"net"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	collectorv1 "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracev1 "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
)

// collector keeps the spans that it is sent over OTLP.
type collector struct {
	collectorv1.UnimplementedTraceServiceServer

	mu   sync.Mutex
	byID map[string]span
}

type span struct {
	*tracev1.Span
	service string
}

func (c *collector) Export(
	_ context.Context, request *collectorv1.ExportTraceServiceRequest,
) (*collectorv1.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, resource := range request.GetResourceSpans() {
		var service string
		for _, attribute := range resource.GetResource().GetAttributes() {
			if attribute.GetKey() == "service.name" {
				service = attribute.GetValue().GetStringValue()
			}
		}
		for _, scope := range resource.GetScopeSpans() {
			for _, s := range scope.GetSpans() {
				c.byID[string(s.GetTraceId())+string(s.GetSpanId())] = span{s, service}
			}
		}
	}
	return &collectorv1.ExportTraceServiceResponse{}, nil
}

// wholeTrace describes a server's span and its ancestors, from the root, once all have arrived.
func (c *collector) wholeTrace() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.byID {
		if s.GetKind() != tracev1.Span_SPAN_KIND_SERVER {
			continue
		}
		var chain []string
		for found := true; found; {
			chain = slices.Insert(chain, 0, s.service+": "+s.GetName())
			if len(s.GetParentSpanId()) == 0 {
				return chain
			}
			s, found = c.byID[string(s.GetTraceId())+string(s.GetParentSpanId())]
		}
	}
	return nil
}

func TestOperateTracesAReconcileIntoTheService(t *testing.T) {
	s := newScenario(t)
	nodeIncident(s).happen()
	spans := &collector{byID: map[string]span{}}
	server := grpc.NewServer()
	collectorv1.RegisterTraceServiceServer(server, spans)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://"+listener.Addr().String())
	t.Setenv("OTEL_BSP_SCHEDULE_DELAY", "50")

	s.operate(verdict("operate", s.readOnlyFlags(), "--only=node", "--server", s.serve().Addr))

	s.await("a whole trace", func() bool { return spans.wholeTrace() != nil })
	assert.Equal(t, []string{
		"verdict-operate: reconcile node",
		"verdict-operate: verdict.v1.NodeService/DecideNodeLabels",
		"verdict: verdict.v1.NodeService/DecideNodeLabels",
	}, spans.wholeTrace())
}
