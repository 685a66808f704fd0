package plan

import (
	"io"

	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/internal/object"
	"github.com/operator-verdict/verdict/internal/report"
)

type jsonPlan struct {
	Decisions []jsonDecision  `json:"decisions"`
	Objects   []object.Fields `json:"objects"`
}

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

// WriteJSON writes every decision, and each object that would change, whole.
func (p Plan) WriteJSON(w io.Writer) error {
	out := jsonPlan{Decisions: make([]jsonDecision, 0, len(p.Rows)), Objects: []object.Fields{}}
	for _, row := range p.Rows {
		d := row.Decision
		out.Decisions = append(out.Decisions, jsonDecision{
			Decision: row.Name, Subject: report.SubjectOf(d), Action: contract.ActionName(d.GetAction()), Reason: d.GetReason(), Message: d.GetMessage(),
			Hold: row.Hold, Claim: row.Claim, Overrides: row.Policy.GetOverrides(), ID: row.ID, Trace: report.Checks(d),
		})
		if row.After == nil {
			continue
		}
		after, err := object.Copy(row.After)
		if err != nil {
			return err
		}
		if object.Kind(row.After) == "Secret" && row.Before != nil {
			before, err := object.Copy(row.Before)
			if err != nil {
				return err
			}
			redact(after, before, row.decidedKeys)
		}
		out.Objects = append(out.Objects, after)
	}
	return report.WriteJSON(w, out)
}
