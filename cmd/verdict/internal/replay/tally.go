package replay

import (
	"cmp"
	"maps"
	"slices"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/report"
)

type tally struct {
	decisions   map[string]*Total
	transitions map[transitionKey]*Transition
	subjects    map[subjectKey]*Subject
	notListed   int
}

type transitionKey struct {
	decision string
	from, to Outcome
}

type subjectKey struct {
	decision string
	subject  report.Subject
}

// add counts one call.
func (t *tally) add(decision string, differences []difference, maxSubjects int) {
	if t.decisions == nil {
		t.decisions, t.transitions, t.subjects = map[string]*Total{}, map[transitionKey]*Transition{}, map[subjectKey]*Subject{}
	}
	total := entry(t.decisions, decision, func() Total { return Total{Decision: decision} })
	total.Calls++
	if len(differences) > 0 {
		total.Different++
	}
	for _, d := range differences {
		entry(t.transitions, transitionKey{decision, d.from, d.to}, func() Transition { return Transition{Decision: decision, From: d.from, To: d.to} }).Answers++
		key := subjectKey{decision, d.subject}
		if t.subjects[key] == nil && len(t.subjects) >= maxSubjects {
			t.notListed++
			continue
		}
		entry(t.subjects, key, func() Subject {
			return Subject{Decision: decision, Subject: d.subject, From: d.from, To: d.to, Differences: append([]string{}, d.lines()...)}
		}).Answers++
	}
}

func entry[K comparable, V any](in map[K]*V, key K, first func() V) *V {
	if in[key] == nil {
		in[key] = new(first())
	}
	return in[key]
}

func (t *tally) fill(r *Report) {
	r.Calls, r.Different, r.AnswersNotListed = 0, 0, t.notListed
	r.Decisions = sorted(t.decisions, func(a, b *Total) int { return cmp.Compare(a.Decision, b.Decision) })
	for _, total := range r.Decisions {
		r.Calls, r.Different = r.Calls+total.Calls, r.Different+total.Different
	}
	r.Transitions = sorted(t.transitions, func(a, b *Transition) int {
		return cmp.Or(cmp.Compare(a.Decision, b.Decision), cmp.Compare(b.Answers, a.Answers),
			cmp.Compare(a.From.String(), b.From.String()), cmp.Compare(a.To.String(), b.To.String()))
	})
	r.Subjects = sorted(t.subjects, func(a, b *Subject) int {
		x, y := a.Subject, b.Subject
		return cmp.Or(cmp.Compare(a.Decision, b.Decision), cmp.Compare(x.Cluster, y.Cluster), cmp.Compare(x.Namespace, y.Namespace),
			cmp.Compare(y.Kind, x.Kind), cmp.Compare(x.Name, y.Name))
	})
}

// sorted is never nil, so that JSON has a list.
func sorted[K comparable, V any](in map[K]*V, order func(a, b *V) int) []*V {
	return append([]*V{}, slices.SortedFunc(maps.Values(in), order)...)
}
