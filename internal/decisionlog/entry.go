// Package decisionlog writes and reads the decision log: one JSON line for each call.
package decisionlog

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/internal/fault"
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
}

// NewID returns an id for a call.
func NewID() string {
	var id [12]byte
	_, _ = rand.Read(id[:]) // It never fails.
	return hex.EncodeToString(id[:])
}

// stored is a line of format version 1.
type stored struct {
	Version  json.Number     `json:"version"`
	Time     time.Time       `json:"time"`
	ID       string          `json:"id"`
	Caller   string          `json:"caller"`
	Method   string          `json:"method"`
	Revision string          `json:"revision"`
	Request  json.RawMessage `json:"request"`
	Response json.RawMessage `json:"response,omitempty"`
	Error    *storedError    `json:"error,omitempty"`
}

type storedError struct {
	Code    codeName `json:"code"`
	Message string   `json:"message"`
}

// codeName is a status code that is written by its name, such as "INVALID_ARGUMENT".
type codeName struct{ codes.Code }

func (c codeName) MarshalJSON() ([]byte, error) {
	return json.Marshal(code.Code(c.Code).String()) //nolint:gosec // There are 17 codes.
}

// encode returns the entry as a line, with its newline.
func (e *Entry) encode() ([]byte, error) {
	s := stored{
		Version: formatVersion, Time: e.Time.UTC(), ID: e.ID, Caller: e.Caller,
		Method: e.Method.Path, Revision: e.Revision,
	}
	var requestErr, responseErr error
	s.Request, requestErr = protojson.Marshal(e.Request)
	if e.Err == nil {
		s.Response, responseErr = protojson.Marshal(e.Response)
	} else {
		failure := status.Convert(e.Err)
		s.Error = &storedError{Code: codeName{failure.Code()}, Message: failure.Message()}
		// The request may have been refused for a value that JSON cannot hold either. It is then null.
		requestErr = nil
	}
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := errors.Join(requestErr, responseErr, encoder.Encode(s))
	return line.Bytes(), err
}

func decode(line []byte) (*Entry, error) {
	var s stored
	err := json.Unmarshal(line, &s)
	method := contract.Find(s.Method)
	switch {
	case s.Version != "" && s.Version != formatVersion:
		return nil, fmt.Errorf("has format version %s, and this build reads version %s; use a newer build",
			s.Version, formatVersion)
	case err != nil:
		return nil, fmt.Errorf("is not a line of a decision log: %w", err)
	case s.Version == "" || s.Request == nil:
		return nil, errors.New("is not a line of a decision log: it has no version or no request")
	case method == nil:
		return nil, fmt.Errorf("has the method %q, which this build does not know", fault.Clip(s.Method, 200))
	}

	e := &Entry{Time: s.Time, ID: s.ID, Caller: s.Caller, Method: method, Revision: s.Revision}
	e.Request = method.NewRequest()
	requestErr := protojson.Unmarshal(s.Request, e.Request)
	switch {
	case s.Error != nil && s.Error.Code.Code != codes.OK:
		e.Err = status.Error(s.Error.Code.Code, s.Error.Message)
		if requestErr != nil {
			e.Request = nil // It was refused for a value, such as a time out of range, that JSON cannot hold either.
		}
	case requestErr != nil:
		return nil, fmt.Errorf("request: %w", requestErr)
	case s.Response == nil:
		return nil, errors.New("has neither a response nor an error")
	default:
		e.Response = method.NewResponse()
		if err := protojson.Unmarshal(s.Response, e.Response); err != nil {
			return nil, fmt.Errorf("response: %w", err)
		}
	}
	return e, nil
}
