package contract

import (
	"reflect"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// UnmarshalRequest decodes into an empty request of the method, with the result of
// proto.Unmarshal, and a fuzz test holds that. It says whether the bytes were regular:
// known fields in order, none of them twice, as encoders write them.
//
// It exists because proto.Unmarshal costs more than a rule does. It copies each string
// on its own and fills maps through reflection; here all strings share one copy.
// Whatever is not regular is left to it.
func (m *Method) UnmarshalRequest(wire []byte, request Request) (regular bool, err error) {
	if m.requestLayout.unmarshal(reflect.ValueOf(request).Elem(), wire, string(wire)) {
		return true, nil
	}
	return false, proto.Unmarshal(wire, request)
}

// unmarshal fills a generated struct. Text holds the same bytes as wire.
func (l *layout) unmarshal(message reflect.Value, wire []byte, text string) bool {
	var last protowire.Number
	for rest := wire; len(rest) > 0; {
		var v wireValue
		v, rest = next(rest)
		f := l.field(v.number)
		if f == nil || f.index < 0 || !f.accepts(v.kind) || v.number < last || v.number == last && !f.repeated {
			return false
		}
		end := len(wire) - len(rest)
		if !f.set(message.Field(f.index), v, text[end-len(v.payload):end], rest) {
			return false
		}
		last = v.number
	}
	return true
}

// set stores one occurrence of a field. The rest of the message tells how many will follow.
func (f *field) set(to reflect.Value, v wireValue, text string, rest []byte) bool {
	switch {
	case f.isMap:
		if to.IsNil() {
			to.Set(reflect.MakeMapWithSize(to.Type(), 1+runOf(v.number, rest)))
		}
		entries, ok := to.Interface().(map[string]string)
		return ok && addEntry(entries, v.payload, text)
	case f.repeated && f.kind == protoreflect.EnumKind:
		return len(v.payload) > 0 && to.Len() == 0 && setPacked(to, v.payload)
	case f.repeated:
		if to.Len() == 0 {
			to.Grow(1 + runOf(v.number, rest))
		}
		to = extend(to)
	}
	if to.Kind() == reflect.Pointer {
		to.Set(reflect.New(to.Type().Elem()))
		to = to.Elem()
	}

	switch {
	case f.kind == protoreflect.MessageKind:
		return f.message.unmarshal(to, v.payload, text)
	case f.kind == protoreflect.StringKind:
		to.SetString(text)
		return utf8.ValidString(text)
	case f.repeated:
		return false
	case f.kind == protoreflect.BoolKind:
		to.SetBool(v.varint != 0)
	case f.kind == protoreflect.EnumKind || f.kind == protoreflect.Int32Kind || f.kind == protoreflect.Int64Kind:
		to.SetInt(int64(v.varint)) //nolint:gosec // Signed numbers are two's complement on the wire.
	default:
		return false
	}
	return true
}

// extend returns a new last item of a list.
func extend(list reflect.Value) reflect.Value {
	list.Grow(1)
	list.SetLen(list.Len() + 1)
	return list.Index(list.Len() - 1)
}

// runOf counts the occurrences of a field at the start of wire.
func runOf(number protowire.Number, wire []byte) (count int) {
	for v, rest := next(wire); v.number == number; v, rest = next(rest) {
		count++
	}
	return count
}

func addEntry(entries map[string]string, wire []byte, text string) bool {
	key, afterKey := next(wire)
	value, rest := next(afterKey)
	if key.number != 1 || value.number != 2 || key.kind != protowire.BytesType || value.kind != protowire.BytesType || len(rest) > 0 {
		return false
	}
	keyEnd, before := len(wire)-len(afterKey), len(entries)
	entries[text[keyEnd-len(key.payload):keyEnd]] = text[len(text)-len(value.payload):]
	return len(entries) > before && utf8.Valid(key.payload) && utf8.Valid(value.payload)
}

func setPacked(list reflect.Value, packed []byte) bool {
	for len(packed) > 0 {
		n, size := protowire.ConsumeVarint(packed)
		if size < 0 {
			return false
		}
		extend(list).SetInt(int64(n)) //nolint:gosec // Signed numbers are two's complement on the wire.
		packed = packed[size:]
	}
	return true
}
