package server

import (
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding"
	grpcproto "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/internal/transport"
)

// readRequest holds a request to the limits, and only then decodes it. Both happen outside
// the codec, because gRPC turns every error of a codec into INTERNAL.
func readRequest(method *contract.Method, read func(any) error) (contract.Request, error) {
	var encoded rawMessage
	if err := read(&encoded); err != nil {
		return nil, err
	}
	if err := transport.CheckLimits(method.RequestDescriptor(), encoded); err != nil {
		return nil, err
	}
	request := method.NewRequest()
	if err := proto.Unmarshal(encoded, request); err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "the request is not a %s: %v", proto.MessageName(request), err)
	}
	return request, nil
}

// rawMessage is a message as it came over the wire.
type rawMessage []byte

// codec is the standard one, except that it leaves a rawMessage undecoded.
type codec struct{ encoding.CodecV2 }

func newCodec() codec { return codec{encoding.GetCodecV2(grpcproto.Name)} }

func (c codec) Unmarshal(data mem.BufferSlice, into any) error {
	raw, ok := into.(*rawMessage)
	if !ok {
		return c.CodecV2.Unmarshal(data, into)
	}
	*raw = data.Materialize()
	return nil
}
