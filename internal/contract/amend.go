package contract

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// WithLabels returns a connection that puts the caller's labels over those of each request.
func WithLabels(conn grpc.ClientConnInterface, labels map[string]string) grpc.ClientConnInterface {
	if len(labels) == 0 {
		return conn
	}
	return amending{conn, func(request protoreflect.Message) {
		own := request.Mutable(request.Descriptor().Fields().ByName("labels")).Map()
		for key, value := range labels {
			own.Set(protoreflect.ValueOfString(key).MapKey(), protoreflect.ValueOfString(value))
		}
	}}
}

// Explained returns a connection that asks for a trace with each request.
func Explained(conn grpc.ClientConnInterface) grpc.ClientConnInterface {
	return amending{conn, func(request protoreflect.Message) {
		request.Set(request.Descriptor().Fields().ByName("explain"), protoreflect.ValueOfBool(true))
	}}
}

// amending sends a changed copy of each request.
type amending struct {
	grpc.ClientConnInterface
	amend func(protoreflect.Message)
}

func (a amending) Invoke(ctx context.Context, path string, args, reply any, opts ...grpc.CallOption) error {
	if request, ok := args.(Request); ok {
		clone := proto.Clone(request)
		a.amend(clone.ProtoReflect())
		args = clone
	}
	return a.ClientConnInterface.Invoke(ctx, path, args, reply, opts...)
}
