package contract

import (
	"fmt"
	"unicode/utf8"
)

// AppendJSONString appends text as a JSON string. Besides what JSON requires, it
// escapes whatever a terminal or an editor could take for a command or a line break.
func AppendJSONString[T string | []byte](out []byte, text T) []byte {
	out = append(out, '"')
	start := 0
	for i := 0; i < len(text); {
		c := text[i]
		if plain[c] {
			i++
			continue
		}
		out = append(out, text[start:i]...)
		r, size := utf8.DecodeRuneInString(string(text[i:min(len(text), i+utf8.UTFMax)]))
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

var plain = func() (table [256]bool) {
	for c := ' '; c <= '~'; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()
