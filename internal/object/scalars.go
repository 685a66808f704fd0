package object

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
)

// Time is a field that holds an RFC 3339 time, or null.
type Time struct{ time.Time }

// UnmarshalJSON returns the one kind of error to which the decoder adds the field's path.
func (t *Time) UnmarshalJSON(data []byte) error {
	if t.Time.UnmarshalJSON(data) != nil {
		return &json.UnmarshalTypeError{Type: reflect.TypeFor[Time]()}
	}
	return nil
}

// Proto returns whole seconds, as the API server stores them, or nil for no time.
func (t Time) Proto() *timestamppb.Timestamp {
	if t.IsZero() {
		return nil
	}
	return &timestamppb.Timestamp{Seconds: t.Unix()}
}

// Quantity is a field that holds a string or a number, as it was written.
type Quantity string

// UnmarshalJSON implements json.Unmarshaler.
func (q *Quantity) UnmarshalJSON(data []byte) error {
	var number json.Number
	if json.Unmarshal(data, (*string)(q)) == nil {
		return nil
	}
	if json.Unmarshal(data, &number) != nil {
		return &json.UnmarshalTypeError{Type: reflect.TypeFor[Quantity]()}
	}
	*q = Quantity(number)
	return nil
}

// explain names the field and the fix, and never the value: the object may be a Secret.
func explain(err error, encoded []byte) string {
	var wrong *json.UnmarshalTypeError
	if !errors.As(err, &wrong) {
		return err.Error()
	}
	field := wrong.Field + mapKey(wrong, encoded)
	found, _, _ := strings.Cut(wrong.Value, " ")
	switch kind := wrong.Type.Kind(); {
	case wrong.Type == reflect.TypeFor[Time]():
		return field + ": is not a time; write it like 2026-01-01T03:30:00Z"
	case wrong.Type == reflect.TypeFor[Quantity]():
		return field + ": is not a quantity; write it like 500m or 1Gi"
	case kind == reflect.String && (found == "number" || found == "bool"):
		return fmt.Sprintf("%s: is a %s, not a string; write it in quotes", field, found)
	case kind == reflect.String:
		return field + ": must be a string"
	case kind == reflect.Slice:
		return field + ": must be a list"
	case kind == reflect.Struct || kind == reflect.Map:
		return field + ": must be a mapping"
	case kind == reflect.Bool:
		return field + ": must be true or false"
	default:
		return field + ": must be a whole number"
	}
}

var lastKey = regexp.MustCompile(`[{,]"([^"\\]+)":(?:[^"{}\[\],]+|[{\[])$`)

// mapKey is "[key]" for a wrong value in a map, of which the decoder names only the map.
func mapKey(wrong *json.UnmarshalTypeError, encoded []byte) string {
	const longestEntry = 512
	end := min(int(wrong.Offset), len(encoded))
	key := lastKey.FindSubmatch(encoded[max(0, end-longestEntry):end])
	if key == nil || strings.HasSuffix("."+wrong.Field, "."+string(key[1])) {
		return ""
	}
	return "[" + string(key[1]) + "]"
}
