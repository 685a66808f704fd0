package node

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/fault"
)

const (
	// maxComparisons bounds a request whose selectors defeat the index. 5,000
	// Machines against 500 such sets stay below it.
	maxComparisons = 20_000_000
	maxExpressions = 100
)

type machineSet struct {
	name        string
	inPlace     bool
	matchLabels labels.ValidatedSetSelector
	expressions labels.Selector
	// cost is how many comparisons it can take to match one Machine.
	cost int
}

func readSets(sets []*verdictv1.MachineSet, v *fault.Violations) []*machineSet {
	var all []*machineSet
	for i, set := range sets {
		selector := set.GetSelector()
		// To Kubernetes an empty selector selects everything, which here would label in-place nodes.
		if len(selector.GetMatchLabels())+len(selector.GetMatchExpressions()) == 0 {
			continue
		}
		s := &machineSet{
			name:        set.GetName(),
			inPlace:     upgradesInPlace(set),
			matchLabels: selector.GetMatchLabels(),
			expressions: labels.NewSelector(),
			cost:        len(selector.GetMatchLabels()),
		}
		for j, expression := range selector.GetMatchExpressions() {
			if err := s.require(expression); err != nil {
				v.Addf(fmt.Sprintf("machine_sets[%d].selector.match_expressions[%d]", i, j), "%v", err)
			}
		}
		all = append(all, s)
	}
	return all
}

func (s *machineSet) require(e *verdictv1.LabelRequirement) error {
	if known, _ := s.expressions.Requirements(); len(known) == maxExpressions {
		return fmt.Errorf("is past the limit of %d expressions", maxExpressions)
	}
	expressions := []metav1.LabelSelectorRequirement{
		{Key: e.GetKey(), Operator: metav1.LabelSelectorOperator(e.GetOperator()), Values: e.GetValues()},
	}
	parsed, err := metav1.LabelSelectorAsSelector(&metav1.LabelSelector{MatchExpressions: expressions})
	if err != nil {
		return err
	}
	requirements, _ := parsed.Requirements()
	s.expressions = s.expressions.Add(requirements...)
	s.cost += 1 + len(e.GetValues())
	return nil
}

func (s *machineSet) selects(machine labels.Set) bool {
	return s.matchLabels.Matches(machine) && s.expressions.Matches(machine)
}

type label struct{ key, value string }

// setIndex finds the sets that select a Machine without trying all of them. A set's
// index key is the label, of those that it requires, that the fewest other sets require.
type setIndex struct {
	byLabel map[label][]*machineSet
	// unindexed are the sets that have only expressions.
	unindexed []*machineSet
}

func newSetIndex(sets []*machineSet) setIndex {
	uses := map[label]int{}
	for _, s := range sets {
		for key, value := range s.matchLabels {
			uses[label{key, value}]++
		}
	}
	byRarity := func(a, b label) int { return cmp.Or(cmp.Compare(uses[a], uses[b]), cmp.Compare(a.key, b.key)) }
	index := setIndex{byLabel: map[label][]*machineSet{}}
	for _, s := range sets {
		var required []label
		for key, value := range s.matchLabels {
			required = append(required, label{key, value})
		}
		if len(required) == 0 {
			index.unindexed = append(index.unindexed, s)
			continue
		}
		rarest := slices.MinFunc(required, byRarity)
		index.byLabel[rarest] = append(index.byLabel[rarest], s)
	}
	return index
}

// poolOf returns a Machine's pool, and the comparisons that it took to find.
func (x setIndex) poolOf(machine *verdictv1.Machine) (found pool, comparisons int) {
	candidates := slices.Clone(x.unindexed)
	for key, value := range machine.GetLabels() {
		candidates = append(candidates, x.byLabel[label{key, value}]...)
	}
	found.machine = machine.GetName()
	for _, s := range candidates {
		comparisons += s.cost
		if !s.selects(machine.GetLabels()) {
			continue
		}
		found.set = lowest(found.set, s.name)
		if s.inPlace {
			found.inPlaceSet = lowest(found.inPlaceSet, s.name)
		}
	}
	return found, comparisons
}
