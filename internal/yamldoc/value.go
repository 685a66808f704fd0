package yamldoc

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	yamlFloat = regexp.MustCompile(`^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$`)
	notFinite = regexp.MustCompile(`^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
)

// Value returns a resolved node as kubectl reads it, in the types that an Unstructured holds: maps, lists,
// string, bool, nil, int64, and json.Number for all other numbers. The users of an anchor each get a copy.
func Value(node *yaml.Node) (any, error) {
	var err error
	switch node.Kind {
	case yaml.MappingNode:
		mapping := map[string]any{}
		for i := 0; i < len(node.Content) && err == nil; i += 2 {
			mapping[node.Content[i].Value], err = Value(node.Content[i+1])
		}
		return mapping, err
	case yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i := 0; i < len(list) && err == nil; i++ {
			list[i], err = Value(node.Content[i])
		}
		return list, err
	default:
		return scalarOf(node)
	}
}

// ParseValue returns the value of text, which may not have more than one document.
func ParseValue(text []byte) (value any, err error) {
	for doc := range Parse(text) {
		if doc.Number > 1 {
			return nil, fmt.Errorf("has a document %d", doc.Number)
		}
		value, err = doc.Value()
	}
	return value, err
}

// IsPlainString says whether text is still read as a string when it is written without quotes.
func IsPlainString(text string) bool {
	_, isString := plainValue(text).(string)
	return isString && !notFinite.MatchString(text)
}

func scalarOf(node *yaml.Node) (any, error) {
	switch tagged := node.Style&yaml.TaggedStyle != 0; {
	case tagged && node.Tag == "!!binary":
		return binaryOf(node)
	case tagged && node.Tag != "!!int" && node.Tag != "!!float" && node.Tag != "!!bool" && node.Tag != "!!null":
		return node.Value, nil
	case !tagged && node.Style != 0:
		return node.Value, nil
	case node.Tag == "!!float" && notFinite.MatchString(node.Value):
		return nil, errorAt(node.Line, "Kubernetes has no infinite or undefined numbers; quote the value")
	}
	value := plainValue(node.Value)
	if _, isString := value.(string); isString && node.Tag == "!!float" && isJSONNumber(node.Value) {
		return json.Number(node.Value), nil // JSON has numbers beyond the range of float64.
	}
	return value, nil
}

func binaryOf(node *yaml.Node) (any, error) {
	data, err := base64.StdEncoding.DecodeString(node.Value)
	if err != nil {
		return nil, errorAt(node.Line, "a !!binary value is not base64")
	}
	// Like kubectl on its way through JSON, this replaces each byte that is not UTF-8.
	return string([]rune(string(data))), nil
}

// plainValue reads an unquoted scalar by the rules of YAML 1.1, as kubectl does.
func plainValue(text string) any {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nil
	case "true", "True", "TRUE", "yes", "Yes", "YES", "y", "Y", "on", "On", "ON":
		return true
	case "false", "False", "FALSE", "no", "No", "NO", "n", "N", "off", "Off", "OFF":
		return false
	}
	if strings.IndexByte("0123456789+-.", text[0]) < 0 {
		return text
	}
	return numberOrText(text)
}

func numberOrText(text string) any {
	digits := strings.ReplaceAll(text, "_", "")
	if integer, err := strconv.ParseInt(digits, 0, 64); err == nil {
		return integer
	}
	if integer, err := strconv.ParseUint(digits, 0, 64); err == nil {
		return json.Number(strconv.FormatUint(integer, 10))
	}
	float, err := strconv.ParseFloat(digits, 64)
	if err != nil || !yamlFloat.MatchString(digits) {
		return text
	}
	if isJSONNumber(digits) {
		return json.Number(digits)
	}
	// Forms such as .5, +1.0 and 08 have no JSON literal to keep.
	return numberOrText(strconv.FormatFloat(float, 'f', -1, 64))
}

func isJSONNumber(text string) bool {
	return yamlFloat.MatchString(text) && json.Valid([]byte(text))
}
