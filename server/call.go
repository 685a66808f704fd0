package server

import (
	"context"
	"slices"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc"

	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/server/internal/decode"
)

// route is what the calls of one decision share.
type route struct {
	method  *contract.Method
	decoder *decode.Decoder
	counter *decisionCounter
}

// describe makes a decision's service. All five take the same path, so they need
// no generated server.
func (s *Server) describe(method *contract.Method, interceptors []grpc.UnaryServerInterceptor) *grpc.ServiceDesc {
	r := &route{method, decode.New(method.NewRequest().ProtoReflect().Descriptor()), s.metrics.decisionCounter(method)}
	call := chain(interceptors, method.Path, func(ctx context.Context, in any) (any, error) { return s.call(ctx, in.(*incoming)) })
	handler := func(_ any, ctx context.Context, read func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
		defer release(ctx) // Before the caller hears the answer and sends its next call.
		return call(ctx, &incoming{route: r, read: read})
	}
	return &grpc.ServiceDesc{
		ServiceName: method.Service,
		Methods:     []grpc.MethodDesc{{MethodName: method.Name, Handler: handler}},
		Metadata:    method.File,
	}
}

// chain links the interceptors once, where gRPC would for each call.
func chain(interceptors []grpc.UnaryServerInterceptor, path string, handler grpc.UnaryHandler) grpc.UnaryHandler {
	info := &grpc.UnaryServerInfo{FullMethod: path}
	for _, intercept := range slices.Backward(interceptors) {
		next := handler
		handler = func(ctx context.Context, in any) (any, error) { return intercept(ctx, in, info, next) }
	}
	return handler
}

// call is the way of every decision: who asks, what is asked, the answer, the record.
func (s *Server) call(ctx context.Context, in *incoming) (any, error) {
	caller, err := s.callers.admit(ctx, in.method.Decision)
	if err != nil {
		return nil, err
	}
	if err := in.read(in); err != nil {
		return nil, err
	}
	if in.refusal != nil {
		return nil, in.refusal
	}
	answer, err := s.decide(in.request)
	response, _ := answer.(contract.Response)
	wire := s.log.record(ctx, caller, in, response, err)
	if err != nil {
		return nil, err
	}
	in.counter.count(response)
	if s.config.TracerProvider != nil {
		annotate(trace.SpanFromContext(ctx), in.method, response)
	}
	if wire != nil {
		return wire, nil
	}
	return answer, nil
}

func annotate(span trace.Span, method *contract.Method, response contract.Response) {
	span.SetAttributes(attribute.String("verdict.policy.revision", response.GetPolicy().GetRevision()))
	for part := range method.Parts(response) {
		d := part.GetDecision()
		span.SetAttributes(attribute.String("verdict.action", contract.ActionName(d.GetAction())), attribute.String("verdict.reason", d.GetReason()))
		break // The first stands for a call with many.
	}
}
