// Package decisionlog writes and reads the decision log: one JSON line for each call.
package decisionlog

import (
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"time"

	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/internal/wirejson"
)

// formatVersion is in every line. A change that an older reader would misread
// needs a new one, and the reader keeps reading all earlier ones.
const formatVersion = "1"

// lineStart begins every line of every version.
const lineStart = `{"version":`

// Entry is one call. It has a Response or an Err.
type Entry struct {
	Time     time.Time
	ID       string
	Caller   string
	Method   *contract.Method
	Revision string
	Request  contract.Request
	Response contract.Response
	Err      error

	// These are optional: Request and Response as an encoder writes them.
	RequestWire, ResponseWire []byte
}

// NewID returns an id for a call. It needs to be unique, not secret.
func NewID() string {
	var id [12]byte
	binary.BigEndian.PutUint64(id[:], rand.Uint64())  //nolint:gosec // See above.
	binary.BigEndian.PutUint32(id[8:], rand.Uint32()) //nolint:gosec // See above.
	return hex.EncodeToString(id[:])
}

// encoder keeps its buffers from one line to the next.
type encoder struct{ line, wire []byte }

// encode returns a line that is valid until the next call.
func (c *encoder) encode(e *Entry) ([]byte, error) {
	b := append(c.line[:0], lineStart+formatVersion+`,"time":"`...)
	b = e.Time.UTC().AppendFormat(b, time.RFC3339Nano)
	b = wirejson.AppendString(append(b, `","id":`...), e.ID)
	b = wirejson.AppendString(append(b, `,"caller":`...), e.Caller)
	b = wirejson.AppendString(append(b, `,"method":`...), e.Method.Path)
	b = wirejson.AppendString(append(b, `,"revision":`...), e.Revision)

	request, err := c.wireOf(e.Request, e.RequestWire)
	if err != nil {
		return nil, err
	}
	b = wirejson.Append(append(b, `,"request":`...), e.Method.RequestLayout, request)

	if e.Err != nil {
		failure := status.Convert(e.Err).Proto()
		b = wirejson.AppendString(append(b, `,"error":{"code":`...), code.Code(failure.GetCode()).String())
		b = append(wirejson.AppendString(append(b, `,"message":`...), failure.GetMessage()), '}')
	} else {
		response, err := c.wireOf(e.Response, e.ResponseWire)
		if err != nil {
			return nil, err
		}
		b = wirejson.Append(append(b, `,"response":`...), e.Method.ResponseLayout, response)
	}
	c.line = append(b, '}', '\n')
	return c.line, nil
}

// wireOf returns bytes that are valid until the next call.
func (c *encoder) wireOf(message proto.Message, known []byte) (_ []byte, err error) {
	if known != nil {
		return known, nil
	}
	c.wire, err = proto.MarshalOptions{}.MarshalAppend(c.wire[:0], message)
	return c.wire, err
}
