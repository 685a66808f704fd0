package wire

import (
	"reflect"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// Layout is a message's fields by number. Walking encoded bytes with it is
// several times cheaper than walking a message through reflection.
type Layout struct {
	Name   protoreflect.FullName
	Fields []*Field
}

// Field is one field of a Layout.
type Field struct {
	Name     string
	JSONKey  string // quoted, with its colon
	Kind     protoreflect.Kind
	Repeated bool
	IsMap    bool
	Message  *Layout
	Enum     protoreflect.EnumValueDescriptors
}

// NewLayout does not end on a message that contains itself. The contract has none.
func NewLayout(message protoreflect.MessageDescriptor) *Layout {
	l := &Layout{Name: message.FullName()}
	for i := range message.Fields().Len() {
		d := message.Fields().Get(i)
		f := &Field{
			Name:     string(d.Name()),
			JSONKey:  `"` + d.JSONName() + `":`,
			Kind:     d.Kind(),
			Repeated: d.Cardinality() == protoreflect.Repeated,
			IsMap:    d.IsMap(),
		}
		if d.Message() != nil {
			f.Message = NewLayout(d.Message())
		}
		if d.Enum() != nil {
			f.Enum = d.Enum().Values()
		}
		for len(l.Fields) <= int(d.Number()) {
			l.Fields = append(l.Fields, nil)
		}
		l.Fields[d.Number()] = f
	}
	return l
}

// StructOf returns the type that was generated for a message.
func StructOf(descriptor protoreflect.MessageDescriptor) reflect.Type {
	found, err := protoregistry.GlobalTypes.FindMessageByName(descriptor.FullName())
	if err != nil {
		panic(err) // The generated code registers each type with its file.
	}
	return reflect.TypeOf(found.Zero().Interface()).Elem()
}

// StructIndex returns where a field is in the struct that was generated for its message, or -1 in a oneof.
func StructIndex(d protoreflect.FieldDescriptor) int {
	generated, name := StructOf(d.ContainingMessage()), ",name="+string(d.Name())+","
	for i := range generated.NumField() {
		if strings.Contains(generated.Field(i).Tag.Get("protobuf"), name) {
			return i
		}
	}
	return -1
}

// Field returns nil for a number that this build does not know.
func (l *Layout) Field(number protoreflect.FieldNumber) *Field {
	if int(number) < len(l.Fields) {
		return l.Fields[number]
	}
	return nil
}

// Accepts is false for a wire type with which a decoder keeps the field as unknown.
func (f *Field) Accepts(kind protowire.Type) bool {
	if f.Message != nil || f.Kind == protoreflect.StringKind || f.Repeated {
		return kind == protowire.BytesType
	}
	return kind == protowire.VarintType
}
