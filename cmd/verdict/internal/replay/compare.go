package replay

import (
	"encoding/json"
	"slices"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/terminal"
	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/internal/object"
)

// difference is one subject's old and new answer.
type difference struct {
	subject  terminal.Subject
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
	index := map[terminal.Subject]int{}
	findOrAdd := func(part contract.Part) *difference {
		subject := terminal.SubjectOf(part.GetDecision())
		if _, known := index[subject]; !known {
			index[subject] = len(all)
			all = append(all, difference{subject: subject, from: absent(logged), to: absent(fresh)})
		}
		return &all[index[subject]]
	}
	for _, part := range splitParts(method, logged) {
		d := findOrAdd(part)
		d.old = part
		d.from = outcomeOf(part)
	}
	for _, part := range splitParts(method, fresh) {
		d := findOrAdd(part)
		d.new = part
		d.to = outcomeOf(part)
	}
	return slices.DeleteFunc(all, func(d difference) bool { return proto.Equal(d.old, d.new) })
}

// splitParts returns a response's parts. It clears the response's lists, so that no part is compared twice.
func splitParts(method *contract.Method, response contract.Response) []contract.Part {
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
