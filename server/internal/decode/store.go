package decode

import (
	"reflect"
	"unicode/utf8"
	"unsafe"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/operator-verdict/verdict/internal/wire"
)

// store puts one occurrence of a field into its place in a generated struct, and says
// whether it was regular. The rest of the message tells how many more will follow.
type store func(to unsafe.Pointer, v wire.Value, rest []byte) bool

// storeFor chooses by the field's Go type, so that each store's pointer is to what it
// takes it for. Going through package reflect instead is slower.
func storeFor(field protoreflect.FieldDescriptor, t reflect.Type) (store, protowire.Type) {
	switch kind := field.Kind(); {
	case t == reflect.TypeFor[string]():
		return storeString, protowire.BytesType
	case t == reflect.TypeFor[*string]():
		return storeOptionalString, protowire.BytesType
	case t == reflect.TypeFor[[]string]():
		return appendString, protowire.BytesType
	case t == reflect.TypeFor[map[string]string]():
		return addEntry, protowire.BytesType
	case t == reflect.TypeFor[bool]():
		return storeBool, protowire.VarintType
	case t.Kind() == reflect.Int32 && (kind == protoreflect.EnumKind || kind == protoreflect.Int32Kind):
		return storeInteger[int32], protowire.VarintType
	case t.Kind() == reflect.Int64 && kind == protoreflect.Int64Kind:
		return storeInteger[int64], protowire.VarintType
	case t.Kind() == reflect.Slice && kind == protoreflect.EnumKind:
		return storePackedEnums, protowire.BytesType
	case t.Kind() == reflect.Pointer && kind == protoreflect.MessageKind:
		return New(field.Message()).storeMessage, protowire.BytesType
	case t.Kind() == reflect.Slice && kind == protoreflect.MessageKind:
		return New(field.Message()).appendMessage, protowire.BytesType
	default:
		return nil, 0
	}
}

func textOf(v wire.Value) (text string, valid bool) {
	return unsafe.String(unsafe.SliceData(v.Payload), len(v.Payload)), utf8.Valid(v.Payload)
}

func storeString(to unsafe.Pointer, v wire.Value, _ []byte) (valid bool) {
	*(*string)(to), valid = textOf(v)
	return valid
}

func storeOptionalString(to unsafe.Pointer, v wire.Value, _ []byte) bool {
	text, valid := textOf(v)
	*(**string)(to) = &text
	return valid
}

func appendString(to unsafe.Pointer, v wire.Value, rest []byte) bool {
	text, valid := textOf(v)
	add((*[]string)(to), text, v, rest)
	return valid
}

func addEntry(to unsafe.Pointer, v wire.Value, rest []byte) bool {
	first, afterFirst := wire.Next(v.Payload)
	second, extra := wire.Next(afterFirst)
	if first.Number != 1 || second.Number != 2 || first.Kind != protowire.BytesType || second.Kind != protowire.BytesType || len(extra) > 0 {
		return false
	}
	entries := (*map[string]string)(to)
	if *entries == nil {
		*entries = make(map[string]string, runOf(v, rest))
	}
	key, keyValid := textOf(first)
	value, valueValid := textOf(second)
	before := len(*entries)
	(*entries)[key] = value
	return keyValid && valueValid && len(*entries) > before
}

func storeBool(to unsafe.Pointer, v wire.Value, _ []byte) bool {
	*(*bool)(to) = v.Varint() != 0
	return true
}

func storeInteger[T int32 | int64](to unsafe.Pointer, v wire.Value, _ []byte) bool {
	*(*T)(to) = T(v.Varint())
	return true
}

func storePackedEnums(to unsafe.Pointer, v wire.Value, _ []byte) bool {
	list := (*[]int32)(to)
	if len(*list) > 0 || len(v.Payload) == 0 {
		return false
	}
	for packed := v.Payload; len(packed) > 0; {
		n, size := protowire.ConsumeVarint(packed)
		if size < 0 {
			return false
		}
		*list, packed = append(*list, int32(n)), packed[size:]
	}
	return true
}

func (d *Decoder) storeMessage(to unsafe.Pointer, v wire.Value, _ []byte) bool {
	message := reflect.New(d.generated).UnsafePointer()
	*(*unsafe.Pointer)(to) = message
	return d.fill(message, v.Payload)
}

func (d *Decoder) appendMessage(to unsafe.Pointer, v wire.Value, rest []byte) bool {
	message := reflect.New(d.generated).UnsafePointer()
	add((*[]unsafe.Pointer)(to), message, v, rest)
	return d.fill(message, v.Payload)
}

func add[T any](list *[]T, item T, v wire.Value, rest []byte) {
	if *list == nil {
		*list = make([]T, 0, runOf(v, rest))
	}
	*list = append(*list, item)
}

// runOf counts an occurrence of a field and those that directly follow it.
func runOf(v wire.Value, rest []byte) int {
	count := 1
	for next, after := wire.Next(rest); next.Number == v.Number; next, after = wire.Next(after) {
		count++
	}
	return count
}
