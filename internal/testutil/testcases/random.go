package testcases

import (
	"flag"
	"math"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"pgregory.net/rapid"
)

// Property checks a property on a fixed seed, unless -rapid.seed names another.
func Property(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			_ = f.Value.Set(value)
		}
	}
	rapid.Check(t, property)
}

// words are values that some rule treats specially, or that are awkward to encode.
var words = []string{
	"", "a", "cpu", "pool", "n1", "true", "AWS", "Azure", "Job", "Completed", "Partial", "Preparing",
	"In", "Exists", "reconcile;retry",
	"1.28", "v1.33.2", "4.20.1", "5.0.0-rc.1", "5.18446744073709551615.0", "1e99", "-1Ei", "0.5",
	"ManagedIdentities", "ManualInPlaceUpdate",
	"cloud-token", "cloud-token-minter", "/", "\"\\\n\x00\x1b\u009b\u2028<é😀",
}

// Mutate returns a copy of a message with some fields, at any depth, set at random.
// Starting from a good request reaches further into a rule than starting from nothing.
func Mutate[M proto.Message](t *rapid.T, message M) M {
	clone := proto.CloneOf(message)
	for range rapid.IntRange(0, 5).Draw(t, "mutations") {
		mutate(t, clone.ProtoReflect())
	}
	return clone
}

func mutate(t *rapid.T, m protoreflect.Message) {
	fields := m.Descriptor().Fields()
	field := fields.Get(rapid.IntRange(0, fields.Len()-1).Draw(t, "field"))
	switch {
	case rapid.IntRange(0, 7).Draw(t, "keep") == 7:
		m.Clear(field)
	case field.IsMap():
		m.Mutable(field).Map().Set(scalar(t, field.MapKey()).MapKey(), scalar(t, field.MapValue()))
	case field.IsList() && field.Message() == nil:
		m.Mutable(field).List().Append(scalar(t, field))
	case field.IsList():
		list := m.Mutable(field).List()
		i := rapid.IntRange(0, list.Len()).Draw(t, "item")
		if i == list.Len() {
			list.AppendMutable()
		}
		mutate(t, list.Get(i).Message())
	case field.Message() != nil:
		mutate(t, m.Mutable(field).Message())
	default:
		m.Set(field, scalar(t, field))
	}
}

func scalar(t *rapid.T, field protoreflect.FieldDescriptor) protoreflect.Value {
	number := rapid.SampledFrom([]int64{0, 1, 2, 3, -1, 1000, 5_000_000, 1_767_238_200, math.MaxInt64, math.MinInt64})
	switch field.Kind() {
	case protoreflect.StringKind:
		return protoreflect.ValueOfString(rapid.SampledFrom(words).Draw(t, "word"))
	case protoreflect.BoolKind:
		return protoreflect.ValueOfBool(rapid.Bool().Draw(t, "bool"))
	case protoreflect.EnumKind:
		return protoreflect.ValueOfEnum(protoreflect.EnumNumber(number.Draw(t, "enum")))
	case protoreflect.Int32Kind:
		return protoreflect.ValueOfInt32(int32(number.Draw(t, "int32")))
	case protoreflect.Uint64Kind:
		return protoreflect.ValueOfUint64(uint64(number.Draw(t, "uint64")))
	default:
		return protoreflect.ValueOfInt64(number.Draw(t, "int64"))
	}
}
