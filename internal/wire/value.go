// Package wire walks encoded protobuf messages without decoding them.
package wire

import "google.golang.org/protobuf/encoding/protowire"

// Value is one occurrence of a field. With another word it would no longer be kept
// in registers, which slows every walk.
type Value struct {
	Number protowire.Number
	Kind   protowire.Type
	// Payload is the value's bytes, without its tag or length.
	Payload []byte
}

// Varint returns the number that a value of that wire type holds, and else 0.
func (v Value) Varint() uint64 {
	if v.Kind != protowire.VarintType {
		return 0
	}
	n, _ := protowire.ConsumeVarint(v.Payload)
	return n
}

// Next returns the first field and the bytes after it. After bad bytes there are none.
func Next(encoded []byte) (Value, []byte) {
	// Most fields are short strings, with a byte for the tag and one for the length.
	if len(encoded) >= 2 && encoded[0] >= 1<<3 && encoded[0]&0x87 == byte(protowire.BytesType) && encoded[1] < 0x80 {
		if end := 2 + int(encoded[1]); end <= len(encoded) {
			return Value{protowire.Number(encoded[0] >> 3), protowire.BytesType, encoded[2:end]}, encoded[end:]
		}
	}
	number, kind, size := protowire.ConsumeTag(encoded)
	if size < 0 {
		return Value{}, nil
	}
	encoded = encoded[size:]
	var payload []byte
	if kind == protowire.BytesType {
		payload, size = protowire.ConsumeBytes(encoded)
	} else if size = protowire.ConsumeFieldValue(number, kind, encoded); size > 0 {
		payload = encoded[:size]
	}
	if size < 0 {
		return Value{}, nil
	}
	return Value{number, kind, payload}, encoded[size:]
}

// Pair reads a message that has only the fields 1 and 2.
func Pair(encoded []byte) (first, second Value) {
	for len(encoded) > 0 {
		var v Value
		switch v, encoded = Next(encoded); v.Number {
		case 1:
			first = v
		case 2:
			second = v
		}
	}
	return first, second
}
