package transport

import (
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/operator-verdict/verdict/internal/fault"
)

// The limits of one call. They are the same in process and over a socket.
const (
	MaxRequestBytes  = 16 << 20
	MaxResponseBytes = 64 << 20
	MaxStringBytes   = 2048
	MaxListItems     = 20_000
	// MaxTotalItems counts list items and messages. It bounds the memory of a decoded
	// request, since two bytes on the wire can become a struct of a hundred.
	MaxTotalItems = 1_000_000
	// MaxDepth bounds the stack that a message which can contain itself takes to check and to decode.
	MaxDepth = 32
)

// CheckLimits refuses an encoded request that is past a limit, without decoding it, and otherwise
// returns its number of items. Bytes that are not a message at all are left for the decoder to refuse.
func CheckLimits(request protoreflect.MessageDescriptor, encoded []byte) (items int, err error) {
	if err := CheckRequestBytes(len(encoded)); err != nil {
		return 0, err
	}
	var checker limitChecker
	path, problem := checker.check(request, encoded, 1)
	if problem == "" {
		return checker.totalItems, nil
	}
	var v fault.Violations
	v.Addf(path, "%s", problem)
	return 0, v.Err()
}

// CheckRequestBytes refuses a request by its size alone.
func CheckRequestBytes(size int) error {
	if size > MaxRequestBytes {
		return status.Errorf(codes.ResourceExhausted,
			"the request is larger than max: it has %d bytes, and the limit is %d", size, MaxRequestBytes)
	}
	return nil
}

// CheckAnswerBytes refuses a request by the size that its answer can have.
func CheckAnswerBytes(size int) error {
	if size > MaxResponseBytes {
		return status.Errorf(codes.ResourceExhausted,
			"the answer could be larger than max: up to %d bytes, and the limit is %d; ask about less in one call",
			size, MaxResponseBytes)
	}
	return nil
}

type limitChecker struct{ totalItems int }

// check returns the path of the first field that is past a limit, and what is wrong with it.
func (c *limitChecker) check(message protoreflect.MessageDescriptor, encoded []byte, depth int) (path, problem string) {
	fields := message.Fields()
	items := make([]int, fields.Len())
	for len(encoded) > 0 {
		number, payload, rest := nextField(encoded)
		encoded = rest
		field := fields.ByNumber(number)
		if field == nil {
			continue
		}
		name := string(field.Name())
		index := items[field.Index()]
		added := itemsIn(field, payload)
		items[field.Index()] += added
		c.totalItems += added
		switch {
		case field.Cardinality() == protoreflect.Repeated && index+added > MaxListItems:
			return name, fmt.Sprintf("has more than the limit of %d items", MaxListItems)
		case c.totalItems > MaxTotalItems:
			return name, fmt.Sprintf("takes the request past the limit of %d items in all", MaxTotalItems)
		case field.Kind() == protoreflect.StringKind && len(payload) > MaxStringBytes:
			return pathOf(field, index), fmt.Sprintf("has %d bytes; the limit is %d", len(payload), MaxStringBytes)
		case field.Message() == nil:
		case depth == MaxDepth:
			return pathOf(field, index), fmt.Sprintf("is nested deeper than the limit of %d messages", MaxDepth)
		default:
			path, problem = c.check(field.Message(), payload, depth+1)
			if problem != "" {
				return pathOf(field, index) + "." + path, problem
			}
		}
	}
	return "", ""
}

// nextField returns the first field's number, its contents if it has a length, and the
// bytes after it. After malformed bytes there are none.
func nextField(encoded []byte) (number protowire.Number, payload, rest []byte) {
	number, wireType, size := protowire.ConsumeField(encoded)
	if size < 0 {
		return 0, nil, nil
	}
	if wireType == protowire.BytesType {
		_, _, tagSize := protowire.ConsumeTag(encoded)
		payload, _ = protowire.ConsumeBytes(encoded[tagSize:])
	}
	return number, payload, encoded[size:]
}

// itemsIn is how many items one occurrence of the field holds.
func itemsIn(field protoreflect.FieldDescriptor, payload []byte) int {
	switch {
	case field.Cardinality() != protoreflect.Repeated && field.Message() == nil:
		return 0
	case field.IsPacked():
		return max(1, len(payload)) // Each takes a byte at least.
	default:
		return 1
	}
}

func pathOf(field protoreflect.FieldDescriptor, index int) string {
	if field.Cardinality() == protoreflect.Repeated {
		return fmt.Sprintf("%s[%d]", field.Name(), index)
	}
	return string(field.Name())
}
