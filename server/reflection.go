package server

import (
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/reflection"
	reflectionv1 "google.golang.org/grpc/reflection/grpc_reflection_v1"
	reflectionv1alpha "google.golang.org/grpc/reflection/grpc_reflection_v1alpha"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/operator-verdict/verdict/internal/contract"
)

// registerReflection serves the contract with its comments, for `grpcurl describe`.
// It reads them on first use, since they would be a third of what each collection walks.
func registerReflection(server *grpc.Server) {
	options := reflection.ServerOptions{Services: server, DescriptorResolver: commented{sync.OnceValues(contract.Files)}}
	reflectionv1.RegisterServerReflectionServer(server, reflection.NewServerV1(options))
	reflectionv1alpha.RegisterServerReflectionServer(server, reflection.NewServer(options)) // Older tools know no other.
}

// commented falls back on the compiled-in files, for health and the error details.
type commented struct {
	files func() (*protoregistry.Files, error)
}

func (c commented) FindFileByPath(path string) (protoreflect.FileDescriptor, error) {
	files, err := c.files()
	if err != nil {
		return nil, err
	}
	if file, err := files.FindFileByPath(path); err == nil {
		return file, nil
	}
	return protoregistry.GlobalFiles.FindFileByPath(path)
}

func (c commented) FindDescriptorByName(name protoreflect.FullName) (protoreflect.Descriptor, error) {
	files, err := c.files()
	if err != nil {
		return nil, err
	}
	if descriptor, err := files.FindDescriptorByName(name); err == nil {
		return descriptor, nil
	}
	return protoregistry.GlobalFiles.FindDescriptorByName(name)
}
