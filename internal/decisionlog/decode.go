package decisionlog

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/operator-verdict/verdict/internal/contract"
)

// stored is a line of format version 1.
type stored struct {
	Version  json.Number     `json:"version"`
	Time     time.Time       `json:"time"`
	ID       string          `json:"id"`
	Caller   string          `json:"caller"`
	Method   string          `json:"method"`
	Revision string          `json:"revision"`
	Request  json.RawMessage `json:"request"`
	Response json.RawMessage `json:"response"`
	Error    *struct {
		Code    codes.Code `json:"code"`
		Message string     `json:"message"`
	} `json:"error"`
}

func decode(line []byte) (*Entry, error) {
	var s stored
	err := json.Unmarshal(line, &s)
	method := contract.Find(s.Method)
	switch {
	case s.Version != "" && s.Version != formatVersion:
		return nil, fmt.Errorf("has format version %s, and this build reads version %s; use a newer build", s.Version, formatVersion)
	case err != nil:
		return nil, fmt.Errorf("is not a line of a decision log: %w", err)
	case s.Version == "" || s.Request == nil:
		return nil, errors.New("is not a line of a decision log: it has no version or no request")
	case method == nil:
		return nil, fmt.Errorf("has the method %q, which this build does not know", contract.Clip(s.Method, 200))
	}

	e := &Entry{Time: s.Time, ID: s.ID, Caller: s.Caller, Method: method, Revision: s.Revision, Request: method.NewRequest()}
	requestErr := protojson.Unmarshal(s.Request, e.Request)
	switch {
	case s.Error != nil && s.Error.Code != codes.OK:
		e.Err = status.Error(s.Error.Code, s.Error.Message)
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
