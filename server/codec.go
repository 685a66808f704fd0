package server

import (
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding"
	grpcproto "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/operator-verdict/verdict/internal/contract"
)

// incoming is a request on its way in. Its refusal is kept here because gRPC
// turns every error of a codec into INTERNAL.
type incoming struct {
	*route
	// read has gRPC call the codec.
	read func(into any) error

	request contract.Request
	refusal error
	// wire saves the decision log from encoding the request again. It is nil if the log could not read it as it is.
	wire []byte
}

// encoded is a response that the decision log has had encoded already.
type encoded []byte

// codec is the standard one, but holds a request to the limits and then decodes it with fewer allocations.
type codec struct{ encoding.CodecV2 }

func newCodec() codec { return codec{encoding.GetCodecV2(grpcproto.Name)} }

func (c codec) Marshal(message any) (mem.BufferSlice, error) {
	if wire, ok := message.(encoded); ok {
		return mem.BufferSlice{mem.SliceBuffer(wire)}, nil
	}
	return c.CodecV2.Marshal(message)
}

func (c codec) Unmarshal(data mem.BufferSlice, into any) error {
	in, ok := into.(*incoming)
	if !ok {
		return c.CodecV2.Unmarshal(data, into)
	}
	wire := data.Materialize()
	if in.refusal = in.method.CheckLimits(wire); in.refusal != nil {
		return nil //nolint:nilerr // See incoming.
	}
	in.request = in.method.NewRequest()
	regular, err := in.decoder.Decode(wire, in.request)
	if regular {
		in.wire = wire
	}
	if err != nil {
		in.refusal = status.Errorf(codes.InvalidArgument, "the request is not a %s: %v", proto.MessageName(in.request), err)
	}
	return nil
}
