package server

import (
	_ "embed"
	"fmt"

	"google.golang.org/grpc"
	"google.golang.org/grpc/reflection"
	reflectionv1 "google.golang.org/grpc/reflection/grpc_reflection_v1"
	reflectionv1alpha "google.golang.org/grpc/reflection/grpc_reflection_v1alpha"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
)

// descriptorSet is the contract with its comments, which generated Go code drops.
//
//go:embed verdict.binpb
var descriptorSet []byte

func commentedFiles() (*protoregistry.Files, error) {
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal(descriptorSet, &set); err != nil {
		return nil, fmt.Errorf("reading the embedded contract: %w", err)
	}
	return protodesc.NewFiles(&set)
}

// registerReflection serves the contract with its comments, for `grpcurl describe`.
func registerReflection(server *grpc.Server) error {
	files, err := commentedFiles()
	if err != nil {
		return err
	}
	options := reflection.ServerOptions{Services: server, DescriptorResolver: commented{files}}
	reflectionv1.RegisterServerReflectionServer(server, reflection.NewServerV1(options))
	reflectionv1alpha.RegisterServerReflectionServer(server, reflection.NewServer(options)) // For older tools.
	return nil
}

// commented falls back on the compiled-in files, for health and the error details.
type commented struct{ files *protoregistry.Files }

func (c commented) FindFileByPath(path string) (protoreflect.FileDescriptor, error) {
	if file, err := c.files.FindFileByPath(path); err == nil {
		return file, nil
	}
	return protoregistry.GlobalFiles.FindFileByPath(path)
}

func (c commented) FindDescriptorByName(name protoreflect.FullName) (protoreflect.Descriptor, error) {
	if descriptor, err := c.files.FindDescriptorByName(name); err == nil {
		return descriptor, nil
	}
	return protoregistry.GlobalFiles.FindDescriptorByName(name)
}
