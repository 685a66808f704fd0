// Package decode reads requests for the server, with the result of proto.Unmarshal,
// and a fuzz test holds that. It exists because proto.Unmarshal costs more than a rule
// does: it copies each string on its own and fills maps through reflection. Here all
// strings share one copy.
package decode

import (
	"reflect"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/operator-verdict/verdict/internal/wire"
)

// Request decodes into an empty request. It says whether the bytes were regular: known
// fields in order, none of them twice, as encoders write them. Any others are left to proto.Unmarshal.
func Request(l *wire.Layout, encoded []byte, request proto.Message) (regular bool, err error) {
	if unmarshal(l, reflect.ValueOf(request).Elem(), encoded, string(encoded)) {
		return true, nil
	}
	return false, proto.Unmarshal(encoded, request)
}

// unmarshal fills a generated struct. Text holds the same bytes as encoded.
func unmarshal(l *wire.Layout, message reflect.Value, encoded []byte, text string) bool {
	var last protowire.Number
	for rest := encoded; len(rest) > 0; {
		var v wire.Value
		v, rest = wire.Next(rest)
		f := l.Field(v.Number)
		if f == nil || f.Index < 0 || !f.Accepts(v.Kind) || v.Number < last || v.Number == last && !f.Repeated {
			return false
		}
		end := len(encoded) - len(rest)
		if !set(f, message.Field(f.Index), v, text[end-len(v.Payload):end], rest) {
			return false
		}
		last = v.Number
	}
	return true
}

// set stores one occurrence of a field. The rest of the message tells how many will follow.
func set(f *wire.Field, to reflect.Value, v wire.Value, text string, rest []byte) bool {
	switch {
	case f.IsMap:
		if to.IsNil() {
			to.Set(reflect.MakeMapWithSize(to.Type(), 1+runOf(v.Number, rest)))
		}
		entries, ok := to.Interface().(map[string]string)
		return ok && addEntry(entries, v.Payload, text)
	case f.Repeated && f.Kind == protoreflect.EnumKind:
		return len(v.Payload) > 0 && to.Len() == 0 && setPacked(to, v.Payload)
	case f.Repeated:
		if to.Len() == 0 {
			to.Grow(1 + runOf(v.Number, rest))
		}
		to = extend(to)
	}
	if to.Kind() == reflect.Pointer {
		to.Set(reflect.New(to.Type().Elem()))
		to = to.Elem()
	}

	switch {
	case f.Kind == protoreflect.MessageKind:
		return unmarshal(f.Message, to, v.Payload, text)
	case f.Kind == protoreflect.StringKind:
		to.SetString(text)
		return utf8.ValidString(text)
	case f.Repeated:
		return false
	case f.Kind == protoreflect.BoolKind:
		to.SetBool(v.Varint != 0)
	case f.Kind == protoreflect.EnumKind || f.Kind == protoreflect.Int32Kind || f.Kind == protoreflect.Int64Kind:
		to.SetInt(int64(v.Varint)) //nolint:gosec // Signed numbers are two's complement on the wire.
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

// runOf counts the occurrences of a field at the start of encoded.
func runOf(number protowire.Number, encoded []byte) (count int) {
	for v, rest := wire.Next(encoded); v.Number == number; v, rest = wire.Next(rest) {
		count++
	}
	return count
}

func addEntry(entries map[string]string, encoded []byte, text string) bool {
	key, afterKey := wire.Next(encoded)
	value, rest := wire.Next(afterKey)
	if key.Number != 1 || value.Number != 2 || key.Kind != protowire.BytesType || value.Kind != protowire.BytesType || len(rest) > 0 {
		return false
	}
	keyEnd, before := len(encoded)-len(afterKey), len(entries)
	entries[text[keyEnd-len(key.Payload):keyEnd]] = text[len(text)-len(value.Payload):]
	return len(entries) > before && utf8.Valid(key.Payload) && utf8.Valid(value.Payload)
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
