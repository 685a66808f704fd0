package server

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc"

	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/server/internal/decode"
)

// describe makes a decision's service. All five take the same path, so they need
// no generated server.
func (s *Server) describe(method *contract.Method) *grpc.ServiceDesc {
	info := &grpc.UnaryServerInfo{FullMethod: method.Path}
	counter := s.metrics.decisionCounter(method)
	decoder := decode.New(method.NewRequest().ProtoReflect().Descriptor())
	handler := func(_ any, ctx context.Context, read func(any) error, intercept grpc.UnaryServerInterceptor) (any, error) {
		defer release(ctx)
		in := &incoming{method: method, decoder: decoder, request: method.NewRequest()}
		return intercept(ctx, in.request, info, func(ctx context.Context, _ any) (any, error) {
			return s.call(ctx, in, read, counter)
		})
	}
	return &grpc.ServiceDesc{
		ServiceName: method.Service,
		Methods:     []grpc.MethodDesc{{MethodName: method.Name, Handler: handler}},
		Metadata:    method.File,
	}
}

// call is the way of every decision: who asks, what is asked, the answer, the record.
func (s *Server) call(ctx context.Context, in *incoming, read func(any) error, counter *decisionCounter) (any, error) {
	caller, err := s.callers.admit(ctx, in.method.Decision)
	if err != nil {
		return nil, err
	}
	if err := read(in); err != nil {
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
	counter.count(response)
	if s.config.TracerProvider != nil {
		annotate(trace.SpanFromContext(ctx), in.method, response)
	}
	if wire != nil {
		return wire, nil
	}
	return response, nil
}

func annotate(span trace.Span, method *contract.Method, response contract.Response) {
	span.SetAttributes(attribute.String("verdict.policy.revision", response.GetPolicy().GetRevision()))
	for part := range method.Parts(response) {
		d := part.GetDecision()
		span.SetAttributes(attribute.String("verdict.action", contract.ActionName(d.GetAction())), attribute.String("verdict.reason", d.GetReason()))
		break // The first stands for a call with many.
	}
}
