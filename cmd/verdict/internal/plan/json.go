package plan

import (
	"bufio"
	"io"
	"slices"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/report"
	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/internal/object"
)

type jsonDecision struct {
	Decision string         `json:"decision"`
	Subject  report.Subject `json:"subject"`
	Action   string         `json:"action"`
	Reason   string         `json:"reason"`
	Message  string         `json:"message"`
	Hold     *bool          `json:"holdNodeConfiguration,omitempty"`
	*Claim
	Overrides []string       `json:"overrides,omitempty"`
	ID        string         `json:"id,omitempty"`
	Trace     []report.Check `json:"trace,omitempty"`
}

// WriteJSON writes every decision, and each object that would change, whole. It goes
// item by item, so that a fleet's plan is never in memory as JSON all at once.
func (p Plan) WriteJSON(w io.Writer) error {
	out := bufio.NewWriter(w)
	_, _ = out.WriteString("{\n  \"decisions\": ") // Flush reports a failure.
	if err := report.WriteJSONList(out, p.Rows, Row.decision); err != nil {
		return err
	}
	_, _ = out.WriteString(",\n  \"objects\": ")
	changing := slices.DeleteFunc(slices.Clone(p.Rows), func(row Row) bool { return row.After == nil })
	if err := report.WriteJSONList(out, changing, Row.object); err != nil {
		return err
	}
	_, _ = out.WriteString("\n}\n")
	return out.Flush()
}

func (row Row) decision() (jsonDecision, error) {
	d := row.Decision
	return jsonDecision{
		Decision: row.Name, Subject: report.SubjectOf(d), Action: contract.ActionName(d.GetAction()), Reason: d.GetReason(), Message: d.GetMessage(),
		Hold: row.Hold, Claim: row.Claim, Overrides: row.Policy.GetOverrides(), ID: row.ID, Trace: report.Checks(d),
	}, nil
}

func (row Row) object() (object.Fields, error) {
	after, err := object.Copy(row.After)
	if err != nil || object.Kind(row.After) != "Secret" || row.Before == nil {
		return after, err
	}
	before, err := object.Copy(row.Before)
	if err != nil {
		return nil, err
	}
	redact(after, before, row.decidedKeys)
	return after, nil
}
