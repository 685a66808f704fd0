package node

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/fault"
)

const (
	// maxComparisons bounds a request whose selectors defeat the index. 5,000
	// Machines against 500 such sets stay below it.
	maxComparisons = 20_000_000
	// With so few sets, trying each is cheaper than indexing them.
	indexAbove = 8
)

type machineSet struct {
	name        string
	inPlace     bool
	matchLabels map[string]string
	expressions labels.Selector // nil if there are none
	cost        int
}

type label struct{ key, value string }

// setIndex finds the sets that select a Machine without trying all of them. Each
// set is filed under one label that it requires: the one that the fewest others do.
type setIndex struct {
	byLabel     map[label][]*machineSet
	unindexed   []*machineSet
	comparisons int
}

func newSetIndex(sets []*verdictv1.MachineSet, v *fault.Violations) *setIndex {
	index := &setIndex{unindexed: make([]*machineSet, 0, len(sets))}
	for i, set := range sets {
		selector := set.GetSelector()
		// To Kubernetes an empty selector selects everything, which here would label in-place nodes.
		if len(selector.GetMatchLabels())+len(selector.GetMatchExpressions()) == 0 {
			continue
		}
		s := &machineSet{name: set.GetName(), inPlace: upgradesInPlace(set), matchLabels: selector.GetMatchLabels(), cost: len(selector.GetMatchLabels())}
		for j, expression := range selector.GetMatchExpressions() {
			if err := s.require(expression); err != nil {
				v.Addf(fmt.Sprintf("machine_sets[%d].selector.match_expressions[%d]", i, j), "%v", err)
			}
		}
		index.unindexed = append(index.unindexed, s)
	}
	if len(index.unindexed) > indexAbove {
		index.file()
	}
	return index
}

func (s *machineSet) require(e *verdictv1.LabelRequirement) error {
	const mostExpressions = 100
	if s.expressions == nil {
		s.expressions = labels.NewSelector()
	}
	if known, _ := s.expressions.Requirements(); len(known) == mostExpressions {
		return fmt.Errorf("is past the limit of %d expressions", mostExpressions)
	}
	parsed, err := metav1.LabelSelectorAsSelector(&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: e.GetKey(), Operator: metav1.LabelSelectorOperator(e.GetOperator()), Values: e.GetValues()},
	}})
	if err != nil {
		return err
	}
	requirements, _ := parsed.Requirements()
	s.expressions = s.expressions.Add(requirements...)
	s.cost += 1 + len(e.GetValues())
	return nil
}

func (x *setIndex) file() {
	sets := x.unindexed
	uses := make(map[label]int, len(sets))
	for _, s := range sets {
		for key, value := range s.matchLabels {
			uses[label{key, value}]++
		}
	}
	x.unindexed, x.byLabel = nil, make(map[label][]*machineSet, len(sets))
	for _, s := range sets {
		var rarest label
		fewest := 0
		for key, value := range s.matchLabels {
			if n := uses[label{key, value}]; fewest == 0 || n < fewest || n == fewest && key < rarest.key {
				rarest, fewest = label{key, value}, n
			}
		}
		if fewest == 0 {
			x.unindexed = append(x.unindexed, s)
		} else {
			x.byLabel[rarest] = append(x.byLabel[rarest], s)
		}
	}
}

func (x *setIndex) poolOf(machine *verdictv1.Machine) pool {
	found := pool{machine: machine.GetName()}
	try := func(sets []*machineSet) {
		for _, s := range sets {
			x.comparisons += s.cost
			if !s.selects(machine.GetLabels()) {
				continue
			}
			found.set = lowest(found.set, s.name)
			if s.inPlace {
				found.inPlaceSet = lowest(found.inPlaceSet, s.name)
			}
		}
	}
	try(x.unindexed)
	if x.byLabel != nil {
		for key, value := range machine.GetLabels() {
			try(x.byLabel[label{key, value}])
		}
	}
	return found
}

func (s *machineSet) selects(machine labels.Set) bool {
	return labels.ValidatedSetSelector(s.matchLabels).Matches(machine) && (s.expressions == nil || s.expressions.Matches(machine))
}
