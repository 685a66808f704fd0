package splice

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/operator-verdict/verdict/internal/yamldoc"
)

const blockStyles = yaml.LiteralStyle | yaml.FoldedStyle

var (
	// syntax is what would be read as punctuation of YAML, not as text.
	syntax = regexp.MustCompile("^[ ?:,\\[\\]{}#&*!|>'\"%@`]|^-( |$|--)|^\\.\\.\\.|: | #|[ :]$|^(<<|=)$")
	// numeric is what some YAML 1.1 reader takes for a number or a time, such as 1:30 and 2026-01-02.
	numeric = regexp.MustCompile(`^[-+]?(\.?\d[-+\d_:.eEtTZ ]*|0[xX][\da-fA-F_]+)$`)
)

// scalarText writes a scalar on one line. A string keeps the quotes of the one that it replaces.
func scalarText(value any, like *yaml.Node, inFlow bool) string {
	text, isString := value.(string)
	var style yaml.Style
	// The quotes of JSON, whose nodes have no column, are not kept: its author had no choice.
	if like != nil && like.Column > 0 {
		style = like.Style
	}
	switch {
	case value == nil:
		return "null"
	case !isString:
		return fmt.Sprint(value)
	case style&yaml.SingleQuotedStyle != 0 && isPrintable(text):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	case style&yaml.DoubleQuotedStyle != 0, needsQuotes(text), inFlow && strings.ContainsAny(text, ",[]{}?:"):
		return strconv.Quote(text) // Each of Go's escapes means the same in YAML.
	default:
		return text
	}
}

func needsQuotes(text string) bool {
	return !yamldoc.IsPlainString(text) || !isPrintable(text) || syntax.MatchString(text) || numeric.MatchString(text)
}

func isPrintable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) })
}

// fitsBlockScalar leaves to quotes the texts whose whitespace a block scalar would hide or lose.
func fitsBlockScalar(text string) bool {
	return strings.Contains(text, "\n") && strings.TrimLeft(text, " \n") == text &&
		!strings.HasSuffix(text, "\n\n") && !strings.Contains(text+"\n", " \n") &&
		isPrintable(strings.ReplaceAll(text, "\n", ""))
}

func blockScalar(text string, column int) string {
	if strings.HasSuffix(text, "\n") {
		return " |\n" + shift(text, column)
	}
	return " |-\n" + shift(text, column) + "\n"
}
