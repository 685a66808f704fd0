package contract

import (
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"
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
func (m *Method) CheckLimits(wire []byte) error {
	if len(wire) <= MaxStringBytes {
		return nil // Too short to pass any limit.
	}
	if len(wire) > MaxRequestBytes {
		return status.Errorf(codes.ResourceExhausted, "the request is larger than max: it has %d bytes, and the limit is %d", len(wire), MaxRequestBytes)
	}
	var total int
	path, problem := m.requestLayout.checkLimits(wire, &total)
	if problem == "" {
		return nil
	}
	var v Violations
	v.Addf(path, "%s", problem)
	return v.Err()
}

func (l *layout) checkLimits(wire []byte, total *int) (path, problem string) {
	var few [24]int
	counts := few[:]
	if len(l.fields) > len(few) {
		counts = make([]int, len(l.fields))
	}
	for len(wire) > 0 {
		var v wireValue
		v, wire = next(wire)
		number, payload, f := v.number, v.payload, l.field(v.number)
		if f == nil {
			continue
		}
		index := counts[number]
		items := f.items(payload)
		counts[number] += items
		*total += items
		switch {
		case counts[number] > MaxListItems:
			return f.name, fmt.Sprintf("has more than the limit of %d items", MaxListItems)
		case *total > MaxTotalItems:
			return f.name, fmt.Sprintf("takes the request past the limit of %d items in all", MaxTotalItems)
		case f.kind == protoreflect.StringKind && len(payload) > MaxStringBytes:
			return f.path(index), fmt.Sprintf("has %d bytes; the limit is %d", len(payload), MaxStringBytes)
		case f.message != nil:
			if path, problem := f.message.checkLimits(payload, total); problem != "" {
				return f.path(index) + "." + path, problem
			}
		}
	}
	return "", ""
}

// items is how many list items one occurrence of the field holds.
func (f *field) items(payload []byte) int {
	switch {
	case !f.repeated:
		return 0
	case f.enum != nil:
		return max(1, len(payload)) // Packed, a byte each.
	default:
		return 1
	}
}

func (f *field) path(index int) string {
	if f.repeated {
		return fmt.Sprintf("%s[%d]", f.name, index)
	}
	return f.name
}
