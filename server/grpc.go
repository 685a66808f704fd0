package server

import (
	"context"
	"fmt"
	"runtime/debug"

	middleware "github.com/grpc-ecosystem/go-grpc-middleware/v2"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/recovery"
	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc"
	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc/filters"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/internal/transport"
)

func (s *Server) openGRPC() error {
	onPanic := recovery.WithRecoveryHandler(s.recovered)
	countCalls := s.metrics.grpc.UnaryServerInterceptor()
	logCalls := logCalls(s.config.Logger)
	options := append(transport.ServerOptions(s.config.MaxConnectionAge),
		grpc.ForceServerCodecV2(newCodec()),
		grpc.InTapHandle(newAdmission(s.config, s.metrics).admit),
		grpc.ChainUnaryInterceptor(countCalls, logCalls, recovery.UnaryServerInterceptor(onPanic)),
		grpc.ChainStreamInterceptor(
			byKind(countCalls, s.metrics.grpc.StreamServerInterceptor()),
			byKind(logCalls, s.guardStream),
			recovery.StreamServerInterceptor(onPanic)),
	)
	if s.config.TLSCert != "" {
		creds, err := s.openTLS()
		if err != nil {
			return err
		}
		options = append(options, grpc.Creds(creds))
	}
	if provider := s.config.TracerProvider; provider != nil {
		options = append(options, grpc.StatsHandler(otelgrpc.NewServerHandler(
			otelgrpc.WithTracerProvider(provider), otelgrpc.WithFilter(filters.ServicePrefix("verdict.")))))
	}

	s.grpc = grpc.NewServer(options...)
	for _, method := range contract.Methods() {
		s.grpc.RegisterService(s.describe(method), nil)
	}
	s.updateHealth()
	healthpb.RegisterHealthServer(s.grpc, s.health)
	s.metrics.grpc.InitializeMetrics(s.grpc)
	return registerReflection(s.grpc)
}

// byKind runs one interceptor for decisions, which are unary calls to their callers, and another for real streams.
func byKind(unary grpc.UnaryServerInterceptor, streaming grpc.StreamServerInterceptor) grpc.StreamServerInterceptor {
	return func(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
		if info.IsClientStream || info.IsServerStream {
			return streaming(service, stream, info, handler)
		}
		next := func(context.Context, any) (any, error) { return nil, handler(service, stream) }
		_, err := unary(stream.Context(), nil, &grpc.UnaryServerInfo{FullMethod: info.FullMethod}, next)
		return err
	}
}

// updateHealth reports serving once a caller can be checked. It changes nothing after the shutdown has begun.
func (s *Server) updateHealth() {
	state := healthpb.HealthCheckResponse_NOT_SERVING
	if s.callers.canCheck() {
		state = healthpb.HealthCheckResponse_SERVING
	}
	s.health.SetServingStatus("", state)
	for _, method := range contract.Methods() {
		s.health.SetServingStatus(method.Service, state)
	}
}

func (s *Server) recovered(cause any) error {
	s.metrics.panics.Inc()
	s.config.Logger.Error("a call panicked", "panic", fmt.Sprint(cause), "stack", string(debug.Stack()))
	return status.Error(codes.Internal, "the server failed on this call; its log has the details")
}

// guardStream leaves health watches open to all and ends them at shutdown.
// Reflection is for callers who have proved themselves.
func (s *Server) guardStream(
	service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler,
) error {
	if info.FullMethod != healthpb.Health_Watch_FullMethodName {
		if _, err := s.callers.admit(stream.Context(), anyDecision); err != nil {
			return err
		}
		return handler(service, stream)
	}
	ctx, cancel := context.WithCancel(stream.Context())
	defer cancel()
	go func() {
		select {
		case <-s.streamsEnded:
			cancel()
		case <-ctx.Done():
		}
	}()
	return handler(service, &middleware.WrappedServerStream{ServerStream: stream, WrappedContext: ctx})
}
