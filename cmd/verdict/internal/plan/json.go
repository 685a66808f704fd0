package plan

import (
	"bufio"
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

// writeJSON writes every decision, and each object that would change, whole. It goes
// item by item, so that a fleet's plan is never in memory as JSON all at once.
func writeJSON(w io.Writer, rows []decisions.Row) error {
	out := bufio.NewWriter(w)
	_, _ = out.WriteString("{\n  \"decisions\": ") // Flush reports a failure.
	if err := terminal.WriteJSONList(out, rows, decisionOf); err != nil {
		return err
	}
	_, _ = out.WriteString(",\n  \"objects\": ")
	changing := slices.DeleteFunc(slices.Clone(rows), func(row decisions.Row) bool { return row.After == nil })
	if err := terminal.WriteJSONList(out, changing, objectOf); err != nil {
		return err
	}
	_, _ = out.WriteString("\n}\n")
	return out.Flush()
}

func decisionOf(row decisions.Row) (jsonDecision, error) {
	d := row.Decision
	return jsonDecision{
		Decision: row.Name, Subject: terminal.SubjectOf(d),
		Action: contract.ActionName(d.GetAction()), Reason: d.GetReason(), Message: d.GetMessage(),
		Hold: row.Hold, Claim: row.Claim, Overrides: row.Policy.GetOverrides(), ID: row.ID, Trace: terminal.Checks(d),
	}, nil
}

func objectOf(row decisions.Row) (object.Fields, error) {
	after, err := object.Copy(row.After)
	if err != nil || object.Kind(row.After) != "Secret" || row.Before == nil {
		return after, err
	}
	before, err := object.Copy(row.Before)
	if err != nil {
		return nil, err
	}
	redact(after, before, row.DecidedKeys)
	return after, nil
}
