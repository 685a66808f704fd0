package server

import (
	"context"
	"log/slog"
	"time"

	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/logging"
	"golang.org/x/time/rate"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
)

// logCalls logs every call at debug level, and otherwise only failures: the
// logging interceptor builds its fields even for a line that is then left out,
// at a third of the cost of a call. Metrics count the failures past ten a second.
func logCalls(logger *slog.Logger) grpc.UnaryServerInterceptor {
	adapter := logging.LoggerFunc(func(ctx context.Context, level logging.Level, message string, fields ...any) {
		logger.Log(ctx, slog.Level(level), message, fields...)
	})
	options := []logging.Option{logging.WithLogOnEvents(logging.FinishCall), logging.WithLevels(levelOf)}
	if logger.Enabled(context.Background(), slog.LevelDebug) {
		return logging.UnaryServerInterceptor(adapter, options...)
	}

	untimed := logging.WithDurationField(func(time.Duration) logging.Fields { return nil })
	logFailure := logging.UnaryServerInterceptor(adapter, append(options, untimed)...)
	failures := rate.NewLimiter(10, 50)
	return func(ctx context.Context, request any, info *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
		response, err := next(ctx, request)
		if err == nil || !failures.Allow() {
			return response, err
		}
		return logFailure(ctx, request, info, func(context.Context, any) (any, error) { return nil, err })
	}
}

func levelOf(code codes.Code) logging.Level {
	switch code {
	case codes.OK:
		return logging.LevelDebug
	case codes.Internal, codes.Unknown:
		return logging.LevelError
	default:
		return logging.LevelWarn
	}
}
