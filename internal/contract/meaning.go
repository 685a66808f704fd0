package contract

import "google.golang.org/protobuf/reflect/protoreflect"

// KeepMeaning clears what may differ between two equal answers: the policy's
// identity, traces and wording.
func KeepMeaning(response Response) { keepMeaning(response.ProtoReflect()) }

func keepMeaning(m protoreflect.Message) {
	m.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch name := field.Name(); {
		case name == "policy" || name == "trace" || name == "message":
			m.Clear(field)
		case field.Message() == nil:
		case field.IsList():
			for i := range value.List().Len() {
				keepMeaning(value.List().Get(i).Message())
			}
		default:
			keepMeaning(value.Message())
		}
		return true
	})
}
