// Package wirejson turns encoded messages into the JSON that protojson gives, and a
// property test holds that. It exists because protojson costs about as much as all the
// rest of a call, which would double the price of running with the decision log on.
package wirejson

import (
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/operator-verdict/verdict/internal/wire"
)

// Append appends the JSON form of a message. It needs all items of a list together and
// no other field twice, as proto.Marshal writes them. Unknown fields are left out.
func Append(out []byte, l *wire.Layout, encoded []byte) []byte {
	switch l.Name {
	case "google.protobuf.Timestamp", "google.protobuf.Duration":
		return appendTime(out, l, encoded)
	}
	out = append(out, '{')
	var open *wire.Field
	for len(encoded) > 0 {
		var v wire.Value
		v, encoded = wire.Next(encoded)
		f := l.Field(v.Number)
		if f == nil || !f.Accepts(v.Kind) {
			continue
		}
		if f != open {
			out = append(closeField(out, open), f.JSONKey...)
			out, open = openField(out, f), f
		}
		out = append(appendValue(out, f, v), ',')
	}
	return closeWith(closeField(out, open), '}')
}

func openField(out []byte, f *wire.Field) []byte {
	switch {
	case f.IsMap:
		return append(out, '{')
	case f.Repeated:
		return append(out, '[')
	default:
		return out
	}
}

func closeField(out []byte, f *wire.Field) []byte {
	switch {
	case f == nil || !f.Repeated:
		return out
	case f.IsMap:
		return append(closeWith(out, '}'), ',')
	default:
		return append(closeWith(out, ']'), ',')
	}
}

// closeWith puts a bracket in the place of the last item's comma.
func closeWith(out []byte, bracket byte) []byte {
	if out[len(out)-1] == ',' {
		out = out[:len(out)-1]
	}
	return append(out, bracket)
}

func appendValue(out []byte, f *wire.Field, v wire.Value) []byte {
	switch {
	case f.IsMap:
		key, value := wire.Pair(v.Payload)
		return appendValue(append(AppendString(out, key.Payload), ':'), f.Message.Field(2), value)
	case f.Message != nil:
		return Append(out, f.Message, v.Payload)
	case f.Kind == protoreflect.StringKind:
		return AppendString(out, v.Payload)
	case !f.Repeated:
		return appendNumber(out, f, v.Varint())
	}
	for packed := v.Payload; len(packed) > 0; {
		n, size := protowire.ConsumeVarint(packed)
		if size < 0 {
			break
		}
		if out, packed = appendNumber(out, f, n), packed[size:]; len(packed) > 0 {
			out = append(out, ',')
		}
	}
	return out
}

//nolint:gosec // Signed numbers are two's complement on the wire.
func appendNumber(out []byte, f *wire.Field, n uint64) []byte {
	switch f.Kind {
	case protoreflect.BoolKind:
		return strconv.AppendBool(out, n != 0)
	case protoreflect.Int64Kind:
		return append(strconv.AppendInt(append(out, '"'), int64(n), 10), '"')
	case protoreflect.Uint64Kind:
		return append(strconv.AppendUint(append(out, '"'), n, 10), '"')
	case protoreflect.EnumKind:
		if value := f.Enum.ByNumber(protoreflect.EnumNumber(n)); value != nil {
			return AppendString(out, string(value.Name()))
		}
	}
	return strconv.AppendInt(out, int64(int32(n)), 10)
}

//nolint:gosec // Signed numbers are two's complement on the wire.
func appendTime(out []byte, l *wire.Layout, encoded []byte) []byte {
	first, second := wire.Pair(encoded)
	seconds, nanos := int64(first.Varint()), int64(int32(second.Varint()))
	out = append(out, '"')
	if l.Name == "google.protobuf.Timestamp" {
		out = time.Unix(seconds, 0).UTC().AppendFormat(out, time.RFC3339) // Package time has a fast path for this layout.
		return append(appendFraction(out[:len(out)-len("Z")], nanos), 'Z', '"')
	}
	if seconds < 0 || nanos < 0 {
		out, seconds, nanos = append(out, '-'), -seconds, -nanos
	}
	return append(appendFraction(strconv.AppendInt(out, seconds, 10), nanos), 's', '"')
}

// appendFraction writes 0, 3, 6 or 9 digits.
func appendFraction(out []byte, nanos int64) []byte {
	if nanos == 0 {
		return out
	}
	digits := strconv.FormatInt(1e9+nanos, 10)[1:]
	return append(append(out, '.'), strings.TrimSuffix(strings.TrimSuffix(digits, "000"), "000")...)
}
