package contract

import (
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/operator-verdict/verdict/internal/wire"
)

// The limits of one call. They are the same in process and over a socket.
const (
	MaxRequestBytes  = 16 << 20
	MaxResponseBytes = 64 << 20
	MaxStringBytes   = 2048
	MaxListItems     = 20_000
	// MaxTotalItems bounds the memory of a decoded request: two bytes on the wire
	// can become a struct of a hundred.
	MaxTotalItems = 1_000_000
)

// CheckLimits refuses an encoded request that is past a limit, without decoding
// it. Bytes that are not a message at all are left for the decoder to refuse.
func (m *Method) CheckLimits(encoded []byte) error {
	if len(encoded) <= MaxStringBytes {
		return nil // Too short to pass any limit.
	}
	if len(encoded) > MaxRequestBytes {
		return status.Errorf(codes.ResourceExhausted, "the request is larger than max: it has %d bytes, and the limit is %d", len(encoded), MaxRequestBytes)
	}
	var total int
	path, problem := checkLimits(m.RequestLayout, encoded, &total)
	if problem == "" {
		return nil
	}
	var v Violations
	v.Addf(path, "%s", problem)
	return v.Err()
}

func checkLimits(l *wire.Layout, encoded []byte, total *int) (path, problem string) {
	var few [24]int
	counts := few[:]
	if len(l.Fields) > len(few) {
		counts = make([]int, len(l.Fields))
	}
	for len(encoded) > 0 {
		var v wire.Value
		v, encoded = wire.Next(encoded)
		number, payload, f := v.Number, v.Payload, l.Field(v.Number)
		if f == nil {
			continue
		}
		index := counts[number]
		items := itemsIn(f, payload)
		counts[number] += items
		*total += items
		switch {
		case counts[number] > MaxListItems:
			return f.Name, fmt.Sprintf("has more than the limit of %d items", MaxListItems)
		case *total > MaxTotalItems:
			return f.Name, fmt.Sprintf("takes the request past the limit of %d items in all", MaxTotalItems)
		case f.Kind == protoreflect.StringKind && len(payload) > MaxStringBytes:
			return pathOf(f, index), fmt.Sprintf("has %d bytes; the limit is %d", len(payload), MaxStringBytes)
		case f.Message != nil:
			if path, problem := checkLimits(f.Message, payload, total); problem != "" {
				return pathOf(f, index) + "." + path, problem
			}
		}
	}
	return "", ""
}

// itemsIn is how many list items one occurrence of the field holds.
func itemsIn(f *wire.Field, payload []byte) int {
	switch {
	case !f.Repeated:
		return 0
	case f.Enum != nil:
		return max(1, len(payload)) // Packed, a byte each.
	default:
		return 1
	}
}

func pathOf(f *wire.Field, index int) string {
	if f.Repeated {
		return fmt.Sprintf("%s[%d]", f.Name, index)
	}
	return f.Name
}
