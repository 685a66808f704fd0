// Package wire walks encoded protobuf messages without decoding them.
package wire

import "google.golang.org/protobuf/encoding/protowire"

// Value is one occurrence of a field.
type Value struct {
	Number  protowire.Number
	Kind    protowire.Type
	Varint  uint64
	Payload []byte
}

// Next returns the first field and the bytes after it. After bad bytes there are none.
func Next(wire []byte) (Value, []byte) {
	// Most fields are short strings, with a byte for the tag and one for the length.
	if len(wire) >= 2 && wire[0] >= 1<<3 && wire[0]&0x87 == byte(protowire.BytesType) && wire[1] < 0x80 {
		if end := 2 + int(wire[1]); end <= len(wire) {
			return Value{Number: protowire.Number(wire[0] >> 3), Kind: protowire.BytesType, Payload: wire[2:end]}, wire[end:]
		}
	}
	var v Value
	var tag, size int
	if v.Number, v.Kind, tag = protowire.ConsumeTag(wire); tag < 0 {
		return Value{}, nil
	}
	switch v.Kind {
	case protowire.VarintType:
		v.Varint, size = protowire.ConsumeVarint(wire[tag:])
	case protowire.BytesType:
		v.Payload, size = protowire.ConsumeBytes(wire[tag:])
	default:
		size = protowire.ConsumeFieldValue(v.Number, v.Kind, wire[tag:])
	}
	if size < 0 {
		return Value{}, nil
	}
	return v, wire[tag+size:]
}

// Pair reads a message that has only the fields 1 and 2.
func Pair(wire []byte) (first, second Value) {
	for len(wire) > 0 {
		var v Value
		switch v, wire = Next(wire); v.Number {
		case 1:
			first = v
		case 2:
			second = v
		}
	}
	return first, second
}
