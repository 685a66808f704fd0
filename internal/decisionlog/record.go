package decisionlog

import (
	"time"

	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/internal/wirejson"
)

// record is an entry on its way to a line. It keeps no message alive.
type record struct {
	time                 time.Time
	id, caller, revision string
	method               *contract.Method
	request, response    []byte
	failure              *failure // in place of the response
	// line, if it is made already, stands for all the rest.
	line []byte
}

type failure struct {
	code    code.Code
	message string
}

func (e *Entry) record() (r record, err error) {
	r = record{time: e.Time, id: e.ID, caller: e.Caller, revision: e.Revision, method: e.Method, request: e.RequestWire, response: e.ResponseWire}
	if r.request == nil {
		if r.request, err = proto.Marshal(e.Request); err != nil {
			return r, err
		}
	}
	if e.Err != nil {
		s := status.Convert(e.Err).Proto()
		r.failure = &failure{code.Code(s.GetCode()), s.GetMessage()}
	} else if r.response == nil {
		r.response, err = proto.Marshal(e.Response)
	}
	return r, err
}

// size is about the memory that it holds.
func (r *record) size() int {
	const itself = 256
	size := itself + len(r.line) + len(r.caller) + len(r.request) + len(r.response)
	if r.failure != nil {
		size += len(r.failure.message)
	}
	return size
}

func (r *record) appendLine(b []byte) []byte {
	if r.line != nil {
		return append(b, r.line...)
	}
	b = append(b, lineStart+formatVersion+`,"time":"`...)
	b = r.time.UTC().AppendFormat(b, time.RFC3339Nano)
	b = wirejson.AppendString(append(b, `","id":`...), r.id)
	b = wirejson.AppendString(append(b, `,"caller":`...), r.caller)
	b = wirejson.AppendString(append(b, `,"method":`...), r.method.Path)
	b = wirejson.AppendString(append(b, `,"revision":`...), r.revision)
	b = wirejson.Append(append(b, `,"request":`...), r.method.RequestLayout, r.request)
	if r.failure != nil {
		b = wirejson.AppendString(append(b, `,"error":{"code":`...), r.failure.code.String())
		b = append(wirejson.AppendString(append(b, `,"message":`...), r.failure.message), '}')
	} else {
		b = wirejson.Append(append(b, `,"response":`...), r.method.ResponseLayout, r.response)
	}
	return append(b, '}', '\n')
}
