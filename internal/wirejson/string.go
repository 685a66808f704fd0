package wirejson

import (
	"fmt"
	"unicode/utf8"
)

// AppendString appends text as a JSON string. Besides what JSON requires, it
// escapes whatever a terminal or an editor could take for a command or a line break.
func AppendString[T string | []byte](out []byte, text T) []byte {
	out = append(out, '"')
	start := 0
	for i := plainPrefix(text); i < len(text); i += plainPrefix(text[i:]) {
		c := text[i]
		out = append(out, text[start:i]...)
		r, size := rune(c), 1
		if c >= utf8.RuneSelf {
			r, size = utf8.DecodeRuneInString(string(text[i:min(len(text), i+utf8.UTFMax)]))
		}
		switch {
		case c == '"' || c == '\\':
			out = append(out, '\\', c)
		case c == '\n':
			out = append(out, '\\', 'n')
		case r < 0xa0 || r >= '\u2028' && r <= '\u202e':
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = utf8.AppendRune(out, r)
		}
		i += size
		start = i
	}
	return append(append(out, text[start:]...), '"')
}

// plainPrefix counts the leading bytes that need no escape, eight at a time while it can.
func plainPrefix[T string | []byte](text T) int {
	n := 0
	for ; n+8 <= len(text); n += 8 {
		if t := text[n : n+8]; plain[t[0]]&plain[t[1]]&plain[t[2]]&plain[t[3]]&plain[t[4]]&plain[t[5]]&plain[t[6]]&plain[t[7]] == 0 {
			break
		}
	}
	for n < len(text) && plain[text[n]] == 1 {
		n++
	}
	return n
}

// plain is 1 for a byte that stands for itself.
var plain = func() (table [256]byte) {
	for c := ' '; c <= '~'; c++ {
		table[c] = 1
	}
	table['"'], table['\\'] = 0, 0
	return table
}()
