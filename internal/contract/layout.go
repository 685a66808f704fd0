package contract

import (
	"reflect"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// layout is a message's fields by number. Walking encoded bytes with it is
// several times cheaper than walking a message through reflection.
type layout struct {
	name   protoreflect.FullName
	fields []*field
}

type field struct {
	name     string
	jsonKey  string // quoted, with its colon
	index    int    // in the generated struct; -1 in a oneof
	kind     protoreflect.Kind
	repeated bool
	isMap    bool
	message  *layout
	enum     protoreflect.EnumValueDescriptors
}

// newLayout does not end on a message that contains itself. The contract has none.
func newLayout(message protoreflect.MessageDescriptor) *layout {
	l := &layout{name: message.FullName()}
	for i := range message.Fields().Len() {
		d := message.Fields().Get(i)
		f := &field{
			name:     string(d.Name()),
			jsonKey:  `"` + d.JSONName() + `":`,
			kind:     d.Kind(),
			repeated: d.Cardinality() == protoreflect.Repeated,
			isMap:    d.IsMap(),
		}
		if !message.IsMapEntry() {
			f.index = structIndex(d)
		}
		if d.Message() != nil {
			f.message = newLayout(d.Message())
		}
		if d.Enum() != nil {
			f.enum = d.Enum().Values()
		}
		for len(l.fields) <= int(d.Number()) {
			l.fields = append(l.fields, nil)
		}
		l.fields[d.Number()] = f
	}
	return l
}

// structOf returns the type that was generated for a message.
func structOf(descriptor protoreflect.MessageDescriptor) reflect.Type {
	found, err := protoregistry.GlobalTypes.FindMessageByName(descriptor.FullName())
	if err != nil {
		panic(err) // The generated code registers each type with its file.
	}
	return reflect.TypeOf(found.Zero().Interface()).Elem()
}

func structIndex(d protoreflect.FieldDescriptor) int {
	return slices.IndexFunc(reflect.VisibleFields(structOf(d.ContainingMessage())), func(f reflect.StructField) bool {
		return slices.Contains(strings.Split(f.Tag.Get("protobuf"), ","), "name="+string(d.Name()))
	})
}

// field returns nil for a number that this build does not know.
func (l *layout) field(number protoreflect.FieldNumber) *field {
	if int(number) < len(l.fields) {
		return l.fields[number]
	}
	return nil
}
