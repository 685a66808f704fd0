package server

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc"

	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/internal/decisionlog"
)

// describe makes a decision's service. All decisions take the same path, so they need no generated server.
func (s *Server) describe(method *contract.Method) *grpc.ServiceDesc {
	info := &grpc.UnaryServerInfo{FullMethod: method.Path}
	handler := func(_ any, ctx context.Context, read func(any) error, around grpc.UnaryServerInterceptor) (any, error) {
		// The interceptors get no request, since it is read only once the caller is admitted.
		return around(ctx, nil, info, func(ctx context.Context, _ any) (any, error) {
			return s.call(ctx, method, read)
		})
	}
	return &grpc.ServiceDesc{
		ServiceName: method.Service,
		Methods:     []grpc.MethodDesc{{MethodName: method.Name, Handler: handler}},
		Metadata:    method.File,
	}
}

// call is the path of every decision: who asks, what is asked, the answer, and the record of it.
func (s *Server) call(ctx context.Context, method *contract.Method, read func(any) error) (contract.Response, error) {
	release, err := keepSlot(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	caller, err := s.callers.admit(ctx, method.Decision)
	if err != nil {
		return nil, err
	}
	request, err := readRequest(method, read)
	if err != nil {
		return nil, err
	}
	answer, err := s.decide(request)
	response, _ := answer.(contract.Response)
	s.log.record(ctx, &decisionlog.Entry{
		Caller: caller, Method: method, Request: request, Response: response, Err: err,
	})
	if err != nil {
		return nil, err
	}
	s.metrics.countDecisions(method, response)
	if s.config.TracerProvider != nil {
		annotate(trace.SpanFromContext(ctx), method, response)
	}
	return response, nil
}

func annotate(span trace.Span, method *contract.Method, response contract.Response) {
	span.SetAttributes(attribute.String("verdict.policy.revision", response.GetPolicy().GetRevision()))
	for part := range method.Parts(response) {
		d := part.GetDecision()
		span.SetAttributes(
			attribute.String("verdict.action", contract.ActionName(d.GetAction())),
			attribute.String("verdict.reason", d.GetReason()))
		break // The first stands for a call with many.
	}
}
