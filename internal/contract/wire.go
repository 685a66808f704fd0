package contract

import "google.golang.org/protobuf/encoding/protowire"

// wireValue is one occurrence of a field.
type wireValue struct {
	number  protowire.Number
	kind    protowire.Type
	varint  uint64
	payload []byte
}

// next returns the first field and the bytes after it. After bad bytes there are none.
func next(wire []byte) (wireValue, []byte) {
	// Most fields are short strings, with a byte for the tag and one for the length.
	if len(wire) >= 2 && wire[0] >= 1<<3 && wire[0]&0x87 == byte(protowire.BytesType) && wire[1] < 0x80 {
		if end := 2 + int(wire[1]); end <= len(wire) {
			return wireValue{number: protowire.Number(wire[0] >> 3), kind: protowire.BytesType, payload: wire[2:end]}, wire[end:]
		}
	}
	var v wireValue
	var tag, size int
	if v.number, v.kind, tag = protowire.ConsumeTag(wire); tag < 0 {
		return wireValue{}, nil
	}
	switch v.kind {
	case protowire.VarintType:
		v.varint, size = protowire.ConsumeVarint(wire[tag:])
	case protowire.BytesType:
		v.payload, size = protowire.ConsumeBytes(wire[tag:])
	default:
		size = protowire.ConsumeFieldValue(v.number, v.kind, wire[tag:])
	}
	if size < 0 {
		return wireValue{}, nil
	}
	return v, wire[tag+size:]
}

// pair reads a message that has only the fields 1 and 2.
func pair(wire []byte) (first, second wireValue) {
	for len(wire) > 0 {
		var v wireValue
		switch v, wire = next(wire); v.number {
		case 1:
			first = v
		case 2:
			second = v
		}
	}
	return first, second
}
