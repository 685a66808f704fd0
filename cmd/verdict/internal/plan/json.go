package plan

import (
	"encoding/base64"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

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

type jsonPlan struct {
	Decisions []jsonDecision  `json:"decisions"`
	Objects   []object.Fields `json:"objects"`
}

// writeJSON writes every decision, and each object that would change, whole.
func writeJSON(w io.Writer, rows []decisions.Row) error {
	plan := jsonPlan{Decisions: []jsonDecision{}, Objects: []object.Fields{}}
	for _, row := range rows {
		d := row.Decision
		plan.Decisions = append(plan.Decisions, jsonDecision{
			Decision: row.Name, Subject: terminal.SubjectOf(d),
			Action: contract.ActionName(d.GetAction()), Reason: d.GetReason(), Message: d.GetMessage(),
			Hold: row.Hold, Claim: row.Claim, Overrides: row.Policy.GetOverrides(), ID: row.ID,
			Trace: terminal.Checks(d),
		})
		if row.After != nil {
			after, err := objectOf(row)
			if err != nil {
				return err
			}
			plan.Objects = append(plan.Objects, after)
		}
	}
	return terminal.NewJSONEncoder(w).Encode(plan)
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

const redacted = "REDACTED"

// redact hides every value that was read from a Secret. Those that the decision
// sets come from the hosted cluster's spec, and stay.
func redact(secret, before object.Fields, decided []string) {
	var hidden []string
	for _, section := range []string{"data", "stringData"} {
		for key, value := range object.At(before, section) {
			text, _ := value.(string)
			hidden = append(hidden, text)
			if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
				hidden = append(hidden, string(decoded))
			}
			_, kept := object.At(secret, section)[key]
			// A value in data that stringData overrides is not the decided one.
			_, shadowed := object.At(secret, "stringData")[key]
			if kept && (!slices.Contains(decided, key) || section == "data" && shadowed) {
				object.At(secret, section)[key] = redacted
			}
		}
	}

	// Other tools keep a copy of the object in an annotation, as kubectl does.
	const minLength = 6 // A shorter value would match by chance.
	annotations := object.At(secret, "metadata", "annotations")
	for key, value := range annotations {
		text, _ := value.(string)
		isQuoted := func(h string) bool { return len(h) >= minLength && strings.Contains(text, h) }
		looksLikeCopy := strings.Contains(text, `"data"`) || strings.Contains(text, `"stringData"`)
		if key == corev1.LastAppliedConfigAnnotation || looksLikeCopy || slices.ContainsFunc(hidden, isQuoted) {
			annotations[key] = redacted
		}
	}
}
