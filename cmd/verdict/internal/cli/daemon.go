package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/spf13/cobra"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/terminal"
	"github.com/operator-verdict/verdict/internal/process"
)

// daemon is what the commands that keep running share: signals, logs and traces.
type daemon struct {
	level  string
	logger *slog.Logger
	// tracer is nil while tracing is off.
	tracer trace.TracerProvider
}

func (d *daemon) add(cmd *cobra.Command) {
	choiceFlag(cmd.Flags(), &d.level, "log-level", "", "info", "what to log, as JSON lines; debug has every call",
		"debug", "info", "warn", "error")
}

// run calls serve with a context that ends on SIGTERM or an interrupt.
// A second signal ends the process at once.
func (d *daemon) run(cmd *cobra.Command, service string, serve func(context.Context) error) error {
	var level slog.Level
	_ = level.UnmarshalText([]byte(d.level)) // The flag takes no other words.
	lines := terminal.NewQueue(terminal.JSON(cmd.ErrOrStderr()), func(dropped int) {
		d.logger.Warn("log lines were dropped, as standard error was not read", "lines", dropped)
	})
	defer lines.Close()
	d.logger = slog.New(slog.NewJSONHandler(lines, &slog.HandlerOptions{Level: level}))

	ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	context.AfterFunc(ctx, stop)
	// Neither losing the reader of a log nor logrotate's signal must end the process. Files are followed without one.
	signal.Ignore(syscall.SIGPIPE, syscall.SIGHUP)
	d.limitMemory()

	if tracingWanted() {
		flush, err := d.startTracing(ctx, service)
		if err != nil {
			// The variables are often set for a whole namespace, with other programs in mind.
			d.logger.Warn("tracing is off", "error", err.Error())
		} else {
			defer flush()
		}
	}
	return serve(ctx)
}

// limitMemory makes the collector work harder before the kernel would end the process. GOMEMLIMIT overrides it.
func (d *daemon) limitMemory() {
	const shareOfCgroup = 0.7 // The rest is for the binary's pages and for sockets.
	limit, err := memlimit.Set(memlimit.WithRatio(shareOfCgroup))
	switch {
	case errors.Is(err, memlimit.ErrNoCgroup) || errors.Is(err, memlimit.ErrCgroupsNotSupported):
	case err != nil:
		d.logger.Warn("the cgroup's memory limit cannot be read; set GOMEMLIMIT", "error", err.Error())
	case limit < math.MaxInt64:
		d.logger.Info("memory limit", "goMiB", limit>>20)
	}
}

func tracingWanted() bool {
	exporter := os.Getenv("OTEL_TRACES_EXPORTER")
	endpoint := os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT") + os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
	return !strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") && exporter != "none" && exporter+endpoint != ""
}

func (d *daemon) startTracing(ctx context.Context, service string) (flush func(), err error) {
	if exporter := os.Getenv("OTEL_TRACES_EXPORTER"); exporter != "" && exporter != "otlp" {
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is %q; verdict has otlp and none", exporter)
	}
	protocol := cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL"), os.Getenv("OTEL_EXPORTER_OTLP_PROTOCOL"))
	if protocol != "" && protocol != "grpc" {
		return nil, fmt.Errorf("the OTLP protocol is %q; verdict exports over grpc only", protocol)
	}
	exporter, err := otlptracegrpc.New(ctx)
	if err != nil {
		return nil, err
	}
	name := attribute.String("service.name", service)
	version := attribute.String("service.version", process.Version())
	about, err := resource.New(ctx, resource.WithAttributes(name, version), resource.WithFromEnv())
	if err != nil {
		d.logger.Warn("OTEL_RESOURCE_ATTRIBUTES is read only in part", "error", err.Error())
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(about))
	otel.SetTracerProvider(provider)
	otel.SetTextMapPropagator(propagation.TraceContext{})
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) {
		d.logger.Warn("traces could not be exported", "error", err.Error())
	}))
	d.tracer = provider
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		_ = provider.Shutdown(ctx) // A collector that is away does not fail the stop.
	}, nil
}
