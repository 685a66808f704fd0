package plan

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/decisions"
	"github.com/operator-verdict/verdict/cmd/verdict/internal/terminal"
	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/internal/object"
)

type jsonDecision struct {
	Decision string           `json:"decision"`
	Subject  terminal.Subject `json:"subject"`
	Action   string           `json:"action"`
	Reason   string           `json:"reason"`
	Message  string           `json:"message"`
	Hold     *bool            `json:"holdNodeConfiguration,omitempty"`
	*decisions.Claim
	Overrides []string         `json:"overrides,omitempty"`
	ID        string           `json:"id,omitempty"`
	Trace     []terminal.Check `json:"trace,omitempty"`
}

// writeJSON writes every decision, and each object that would change.
func writeJSON(w io.Writer, rows []decisions.Row) error {
	out := bufio.NewWriter(w)
	fmt.Fprint(out, "{\n  \"decisions\": ")
	if err := writeJSONList(out, rows, decisionOf); err != nil {
		return err
	}
	fmt.Fprint(out, ",\n  \"objects\": ")
	changing := slices.DeleteFunc(slices.Clone(rows), func(row decisions.Row) bool { return row.After == nil })
	if err := writeJSONList(out, changing, objectOf); err != nil {
		return err
	}
	fmt.Fprint(out, "\n}\n")
	return out.Flush()
}

// writeJSONList writes the value of a top-level key. It encodes one row at a time, since a fleet's plan as one
// value would raise the peak memory by about a quarter. The caller's Flush reports a failure to write.
func writeJSONList[Item any](out *bufio.Writer, rows []decisions.Row, itemOf func(decisions.Row) (Item, error)) error {
	if len(rows) == 0 {
		fmt.Fprint(out, "[]")
		return nil
	}
	const margin = "    "
	var encoded bytes.Buffer
	encoder := terminal.NewJSONEncoder(&encoded)
	encoder.SetIndent(margin, "  ")
	separator := "["
	for _, row := range rows {
		item, err := itemOf(row)
		if err != nil {
			return err
		}
		encoded.Reset()
		if err := encoder.Encode(item); err != nil {
			return err
		}
		fmt.Fprintf(out, "%s\n%s%s", separator, margin, bytes.TrimSpace(encoded.Bytes()))
		separator = ","
	}
	fmt.Fprint(out, "\n  ]")
	return nil
}

func decisionOf(row decisions.Row) (jsonDecision, error) {
	d := row.Decision
	return jsonDecision{
		Decision: row.Name, Subject: terminal.SubjectOf(d),
		Action: contract.ActionName(d.GetAction()), Reason: d.GetReason(), Message: d.GetMessage(),
		Hold: row.Hold, Claim: row.Claim, Overrides: row.Policy.GetOverrides(), ID: row.ID,
		Trace: terminal.Checks(d),
	}, nil
}

func objectOf(row decisions.Row) (object.Fields, error) {
	after, err := object.Copy(row.After)
	if err != nil || !isSecret(row.After) {
		return after, err
	}
	return printableSecret(after, row), nil
}
