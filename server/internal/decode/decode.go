// Package decode reads requests for the server, with the result of proto.Unmarshal,
// and a fuzz test holds that. It exists because proto.Unmarshal costs more than a rule
// does: it copies each string and fills maps through reflection.
package decode

import (
	"reflect"
	"unsafe"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/operator-verdict/verdict/internal/wire"
)

// Decoder decodes one type of message. It is safe for concurrent use.
type Decoder struct {
	generated reflect.Type
	fields    []field // by number
}

type field struct {
	offset   uintptr
	kind     protowire.Type
	repeated bool
	store    store // nil for a field that is left to proto.Unmarshal
}

// New does not end on a message that contains itself. The contract has none.
func New(message protoreflect.MessageDescriptor) *Decoder {
	d := &Decoder{generated: wire.StructOf(message)}
	for i := range message.Fields().Len() {
		descriptor := message.Fields().Get(i)
		for len(d.fields) <= int(descriptor.Number()) {
			d.fields = append(d.fields, field{})
		}
		if index := wire.StructIndex(descriptor); index >= 0 { // A oneof's are not in the struct.
			in := d.generated.Field(index)
			store, kind := storeFor(descriptor, in.Type)
			d.fields[descriptor.Number()] = field{in.Offset, kind, descriptor.Cardinality() == protoreflect.Repeated, store}
		}
	}
	return d
}

// Decode fills an empty message. Its strings are parts of encoded, which must never
// change afterwards. It says whether the bytes were regular: known fields in order, none
// of them twice, as encoders write them. Any others are left to proto.Unmarshal.
func (d *Decoder) Decode(encoded []byte, into proto.Message) (regular bool, err error) {
	if message := reflect.ValueOf(into); message.Type().Elem() == d.generated && d.fill(message.UnsafePointer(), encoded) {
		return true, nil
	}
	return false, proto.Unmarshal(encoded, into)
}

func (d *Decoder) fill(message unsafe.Pointer, encoded []byte) bool {
	var last protowire.Number
	for len(encoded) > 0 {
		v, rest := wire.Next(encoded)
		if int(v.Number) >= len(d.fields) {
			return false
		}
		f := &d.fields[v.Number]
		inOrder := v.Number > last || v.Number == last && f.repeated
		if f.store == nil || v.Kind != f.kind || !inOrder || !f.store(unsafe.Add(message, f.offset), v, rest) {
			return false
		}
		last, encoded = v.Number, rest
	}
	return true
}
