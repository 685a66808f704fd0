package replay

import (
	"cmp"
	"maps"
	"slices"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/terminal"
)

// tally is a Report in the making.
type tally struct {
	Report
	maxSubjects int
	decisions   map[string]*Total
	transitions map[transitionKey]*Transition
	subjects    map[subjectKey]*Subject
}

type transitionKey struct {
	decision string
	from, to Outcome
}

type subjectKey struct {
	decision string
	subject  terminal.Subject
}

func newTally(maxSubjects int) *tally {
	return &tally{
		maxSubjects: maxSubjects,
		decisions:   map[string]*Total{},
		transitions: map[transitionKey]*Transition{},
		subjects:    map[subjectKey]*Subject{},
	}
}

// add counts one call.
func (t *tally) add(decision string, differences []difference) {
	if t.decisions[decision] == nil {
		t.decisions[decision] = &Total{Decision: decision}
	}
	t.Calls++
	t.decisions[decision].Calls++
	if len(differences) > 0 {
		t.Different++
		t.decisions[decision].Different++
	}
	for _, d := range differences {
		transition := transitionKey{decision, d.from, d.to}
		if t.transitions[transition] == nil {
			t.transitions[transition] = &Transition{Decision: decision, From: d.from, To: d.to}
		}
		t.transitions[transition].Answers++

		key := subjectKey{decision, d.subject}
		switch {
		case t.subjects[key] != nil:
			t.subjects[key].Answers++
		case len(t.subjects) >= t.maxSubjects:
			t.AnswersNotListed++
		default:
			t.subjects[key] = &Subject{
				Decision: decision, Subject: d.subject, Answers: 1,
				From: d.from, To: d.to, Differences: append([]string{}, d.lines()...),
			}
		}
	}
}

// finish returns the report with its lists sorted.
func (t *tally) finish() Report {
	r := t.Report
	r.Decisions = sorted(t.decisions, func(a, b *Total) int { return cmp.Compare(a.Decision, b.Decision) })
	r.Transitions = sorted(t.transitions, func(a, b *Transition) int {
		return cmp.Or(cmp.Compare(a.Decision, b.Decision), cmp.Compare(b.Answers, a.Answers),
			cmp.Compare(a.From.String(), b.From.String()), cmp.Compare(a.To.String(), b.To.String()))
	})
	r.Subjects = sorted(t.subjects, func(a, b *Subject) int {
		return cmp.Or(cmp.Compare(a.Decision, b.Decision), cmp.Compare(a.Subject.Cluster, b.Subject.Cluster),
			cmp.Compare(a.Subject.Namespace, b.Subject.Namespace), cmp.Compare(b.Subject.Kind, a.Subject.Kind),
			cmp.Compare(a.Subject.Name, b.Subject.Name))
	})
	return r
}

// sorted is never nil, so that JSON has a list.
func sorted[K comparable, V any](in map[K]*V, order func(a, b *V) int) []*V {
	return append([]*V{}, slices.SortedFunc(maps.Values(in), order)...)
}
