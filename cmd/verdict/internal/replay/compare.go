package replay

import (
	"encoding/json"
	"slices"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/report"
	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/internal/object"
)

// difference is one subject's old and new answer.
type difference struct {
	subject  report.Subject
	old, new contract.Part // nil where there was no answer about the subject
	from, to Outcome
}

// compare takes nil for a request that was refused as malformed. It changes both responses.
func compare(method *contract.Method, logged, fresh contract.Response) []difference {
	for _, response := range []contract.Response{logged, fresh} {
		if response != nil {
			contract.KeepMeaning(response)
		}
	}
	if proto.Equal(logged, fresh) {
		return nil
	}

	var all []difference
	at := map[report.Subject]int{}
	each := func(response contract.Response, take func(*difference, contract.Part)) {
		for _, part := range ownParts(method, response) {
			subject := report.SubjectOf(part.GetDecision())
			if _, known := at[subject]; !known {
				at[subject] = len(all)
				all = append(all, difference{subject: subject, from: absent(logged), to: absent(fresh)})
			}
			take(&all[at[subject]], part)
		}
	}
	each(logged, func(d *difference, part contract.Part) { d.old, d.from = part, outcomeOf(part) })
	each(fresh, func(d *difference, part contract.Part) { d.new, d.to = part, outcomeOf(part) })
	return slices.DeleteFunc(all, func(d difference) bool { return proto.Equal(d.old, d.new) })
}

// ownParts returns a response's parts, the whole one without those that it contains.
func ownParts(method *contract.Method, response contract.Response) []contract.Part {
	if response == nil {
		return nil
	}
	parts := slices.Collect(method.Parts(response))
	method.ClearLists(response)
	return parts
}

func absent(response contract.Response) Outcome {
	if response == nil {
		return Outcome{Action: "ERROR", Reason: "InvalidArgument"}
	}
	return Outcome{Action: "NONE", Reason: "NoDecision"}
}

func outcomeOf(part contract.Part) Outcome {
	return Outcome{contract.ActionName(part.GetDecision().GetAction()), part.GetDecision().GetReason()}
}

// lines says which fields differ, beyond the action and the reason.
func (d difference) lines() []string {
	fields := func(part contract.Part) object.Fields {
		var f object.Fields
		if part != nil {
			encoded, _ := protojson.Marshal(part) // It was read from JSON, or built by a rule.
			_ = json.Unmarshal(encoded, &f)
		}
		for _, key := range []string{"subject", "action", "reason"} {
			delete(object.At(f, "decision"), key)
		}
		if len(object.At(f, "decision")) == 0 {
			delete(f, "decision")
		}
		return f
	}
	return object.DiffFields(fields(d.old), fields(d.new))
}
