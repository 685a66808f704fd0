package server

import (
	"bytes"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding"
	grpcproto "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/server/internal/decode"
)

// incoming is a request on its way in. Its refusal is kept here because gRPC
// turns every error of a codec into INTERNAL.
type incoming struct {
	method  *contract.Method
	request contract.Request
	refusal error
	// keepWire asks for the encoded request, which saves the decision log from encoding
	// it again. Wire stays nil if the log could not read it as it is.
	keepWire bool
	wire     []byte
}

// codec is the standard one, but holds a request to the limits and then decodes it with fewer allocations.
type codec struct{ encoding.CodecV2 }

func newCodec() codec { return codec{encoding.GetCodecV2(grpcproto.Name)} }

func (c codec) Unmarshal(data mem.BufferSlice, into any) error {
	in, ok := into.(*incoming)
	if !ok {
		return c.CodecV2.Unmarshal(data, into)
	}
	buffer := data.MaterializeToBuffer(mem.DefaultBufferPool())
	defer buffer.Free()
	if in.refusal = in.method.CheckLimits(buffer.ReadOnlyData()); in.refusal != nil {
		return nil
	}
	regular, err := decode.Request(in.method.RequestLayout, buffer.ReadOnlyData(), in.request)
	if regular && in.keepWire {
		in.wire = bytes.Clone(buffer.ReadOnlyData())
	}
	if err != nil {
		in.refusal = status.Errorf(codes.InvalidArgument, "the request is not a %s: %v", proto.MessageName(in.request), err)
	}
	return nil
}
