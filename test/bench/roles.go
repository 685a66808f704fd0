package main

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"runtime/pprof"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/internal/transport"
	"github.com/operator-verdict/verdict/server"
)

const profiled = "profiled"

// roles are the servers that this program can be, as `bench ROLE ADDRESS ARGUMENT`,
// so that each has a process of its own.
var roles = map[string]func(ctx context.Context, address, argument string) error{floor: serveFloor, profiled: serveProfiled}

// serveFloor is grpc-go with verdict's transport and collector settings and nothing
// else. It decodes each request, and encodes the response that is on standard input.
func serveFloor(ctx context.Context, address, path string) error {
	transport.TuneCollector()
	method := contract.Find(path)
	response := method.NewResponse()
	wire, err := io.ReadAll(os.Stdin)
	if err := errors.Join(err, proto.Unmarshal(wire, response)); err != nil {
		return err
	}
	handler := func(_ any, _ context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
		return response, decode(method.NewRequest())
	}
	s := grpc.NewServer(transport.ServerOptions(server.DefaultMaxConnectionAge)...)
	s.RegisterService(&grpc.ServiceDesc{ServiceName: method.Service, Methods: []grpc.MethodDesc{{MethodName: method.Name, Handler: handler}}}, nil)
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, s.Stop)
	return s.Serve(listener)
}

// serveProfiled is `verdict serve` with a CPU profile, which the binary does not offer.
func serveProfiled(ctx context.Context, address, profile string) error {
	transport.TuneCollector()
	s, err := server.New(server.Config{Listen: address, Logger: slog.New(slog.NewJSONHandler(os.Stderr, nil))})
	if err != nil {
		return err
	}
	file, err := os.Create(profile)
	if err != nil {
		return err
	}
	if err = pprof.StartCPUProfile(file); err == nil {
		err = s.Serve(ctx)
		pprof.StopCPUProfile()
	}
	return errors.Join(err, file.Close())
}
