package textfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"unicode/utf16"
	"unicode/utf8"
)

const byteOrderMark = "\uFEFF"

var errUTF16 = errors.New("is UTF-16 text that is damaged or cut short; save it again as UTF-8")

// Text returns data as UTF-8 without byte order marks. It takes UTF-8, and UTF-16 in either byte order.
func Text(data []byte) ([]byte, error) {
	text, err := transcode(data)
	if err != nil {
		return nil, err
	}
	text = bytes.TrimPrefix(text, []byte(byteOrderMark))
	// Files that were joined with cat keep a mark each.
	if inner := []byte("\n" + byteOrderMark); bytes.Contains(text, inner) {
		text = bytes.ReplaceAll(text, inner, []byte("\n"))
	}
	// Classic Mac line endings become LF, so that a line always ends in one.
	if bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	return text, checkUTF8(text)
}

func transcode(data []byte) ([]byte, error) {
	if len(data) < 2 {
		return data, nil
	}
	// Without a mark, the zero byte beside an ASCII first character gives the byte order away.
	first := data[0]
	second := data[1]
	switch {
	case bytes.HasPrefix(data, []byte("\xFF\xFE\x00\x00")), bytes.HasPrefix(data, []byte("\x00\x00\xFE\xFF")):
		return nil, errors.New("is UTF-32 text; save it as UTF-8")
	case first == 0x1F && second == 0x8B:
		return nil, errors.New("is compressed with gzip; unpack it first")
	case first == 0xFF && second == 0xFE, first != 0 && second == 0:
		return fromUTF16(data, binary.LittleEndian)
	case first == 0xFE && second == 0xFF, first == 0 && second != 0:
		return fromUTF16(data, binary.BigEndian)
	default:
		return data, nil
	}
}

// fromUTF16 refuses damage, which the decoders of x/text would replace without a word.
func fromUTF16(data []byte, order binary.ByteOrder) ([]byte, error) {
	if len(data)%2 != 0 {
		return nil, errUTF16
	}
	text := make([]byte, 0, len(data)/2)
	for ; len(data) > 0; data = data[2:] {
		r := rune(order.Uint16(data))
		if utf16.IsSurrogate(r) {
			data = data[2:]
			if len(data) == 0 {
				return nil, errUTF16
			}
			r = utf16.DecodeRune(r, rune(order.Uint16(data)))
			if r == utf8.RuneError {
				return nil, errUTF16
			}
		}
		text = utf8.AppendRune(text, r)
	}
	return text, nil
}

func checkUTF8(text []byte) error {
	if utf8.Valid(text) {
		return nil
	}
	number := 1
	for line := range bytes.Lines(text) {
		if !utf8.Valid(line) {
			break
		}
		number++
	}
	return fmt.Errorf("line %d: is not UTF-8 or UTF-16 text; save the file as UTF-8", number)
}
