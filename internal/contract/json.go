package contract

import (
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// AppendRequestJSON appends the JSON form of a request that proto.Marshal encoded,
// or that UnmarshalRequest found regular.
//
// It gives what protojson gives, and a property test holds that. It exists because
// protojson costs about as much as all the rest of a call, which would double the
// price of running with the decision log on. Unknown fields are left out.
func (m *Method) AppendRequestJSON(out, wire []byte) []byte {
	return m.requestLayout.appendJSON(out, wire)
}

// AppendResponseJSON is AppendRequestJSON for a response.
func (m *Method) AppendResponseJSON(out, wire []byte) []byte {
	return m.responseLayout.appendJSON(out, wire)
}

// appendJSON relies on proto.Marshal writing all items of a list together.
func (l *layout) appendJSON(out, wire []byte) []byte {
	switch l.name {
	case "google.protobuf.Timestamp", "google.protobuf.Duration":
		return l.appendTime(out, wire)
	}
	out = append(out, '{')
	var open *field
	for len(wire) > 0 {
		var v wireValue
		v, wire = next(wire)
		f := l.field(v.number)
		if f == nil || !f.accepts(v.kind) {
			continue
		}
		if f != open {
			out = append(open.close(out), f.jsonKey...)
			out, open = f.open(out), f
		}
		out = append(f.appendValue(out, v), ',')
	}
	return closeWith(open.close(out), '}')
}

// accepts is false for a field that was kept as unknown because of its wire type.
func (f *field) accepts(kind protowire.Type) bool {
	if f.message != nil || f.kind == protoreflect.StringKind || f.repeated {
		return kind == protowire.BytesType
	}
	return kind == protowire.VarintType
}

func (f *field) open(out []byte) []byte {
	switch {
	case f.isMap:
		return append(out, '{')
	case f.repeated:
		return append(out, '[')
	default:
		return out
	}
}

func (f *field) close(out []byte) []byte {
	switch {
	case f == nil || !f.repeated:
		return out
	case f.isMap:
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

func (f *field) appendValue(out []byte, v wireValue) []byte {
	switch {
	case f.isMap:
		key, value := pair(v.payload)
		return f.message.field(2).appendValue(append(AppendJSONString(out, key.payload), ':'), value)
	case f.message != nil:
		return f.message.appendJSON(out, v.payload)
	case f.kind == protoreflect.StringKind:
		return AppendJSONString(out, v.payload)
	case !f.repeated:
		return f.appendNumber(out, v.varint)
	}
	for packed := v.payload; len(packed) > 0; {
		n, size := protowire.ConsumeVarint(packed)
		if size < 0 {
			break
		}
		if out, packed = f.appendNumber(out, n), packed[size:]; len(packed) > 0 {
			out = append(out, ',')
		}
	}
	return out
}

//nolint:gosec // Signed numbers are two's complement on the wire.
func (f *field) appendNumber(out []byte, n uint64) []byte {
	switch f.kind {
	case protoreflect.BoolKind:
		return strconv.AppendBool(out, n != 0)
	case protoreflect.Int64Kind:
		return append(strconv.AppendInt(append(out, '"'), int64(n), 10), '"')
	case protoreflect.Uint64Kind:
		return append(strconv.AppendUint(append(out, '"'), n, 10), '"')
	case protoreflect.EnumKind:
		if value := f.enum.ByNumber(protoreflect.EnumNumber(n)); value != nil {
			return AppendJSONString(out, string(value.Name()))
		}
	}
	return strconv.AppendInt(out, int64(int32(n)), 10)
}

//nolint:gosec // Signed numbers are two's complement on the wire.
func (l *layout) appendTime(out, wire []byte) []byte {
	first, second := pair(wire)
	seconds, nanos := int64(first.varint), int64(int32(second.varint))
	out = append(out, '"')
	if l.name == "google.protobuf.Timestamp" {
		out = time.Unix(seconds, 0).UTC().AppendFormat(out, "2006-01-02T15:04:05")
		return append(appendFraction(out, nanos), 'Z', '"')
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
