package node

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/internal/object"
)

// maxTerms bounds how many combinations of the values of its In expressions a set is indexed under.
const maxTerms = 64

// termsOf returns some sets of labels such that every Machine of a MachineSet has all of one.
// They only narrow the candidates. It leaves it to the pass to report a malformed MachineSet.
func termsOf(set client.Object) []labels.Set {
	view, err := object.Read[setView](set)
	if err != nil {
		return []labels.Set{nil}
	}
	selector := view.Spec.Selector
	terms := []labels.Set{selector.MatchLabels}
	if _, err := metav1.LabelSelectorAsSelector(&selector); err != nil {
		return terms
	}
	for _, e := range selector.MatchExpressions {
		if e.Operator != metav1.LabelSelectorOpIn || len(terms)*len(e.Values) > maxTerms {
			continue
		}
		var longer []labels.Set
		for _, term := range terms {
			for _, value := range e.Values {
				longer = append(longer, labels.Merge(term, labels.Set{e.Key: value}))
			}
		}
		terms = longer
	}
	return terms
}

// setIndex is a cache index of one namespace's MachineSets. A set's index key is a whole term,
// since any one label may be shared by every set. To look a Machine up without trying each subset
// of its labels, the index remembers which label keys occur together in a term.
type setIndex struct {
	// name is its own, since reconcilers that share a cache do not share what they remember.
	name      string
	namespace string

	mu   sync.RWMutex
	root keyTree
}

// keyTree has a path for the sorted label keys of each term.
type keyTree struct {
	children map[string]*keyTree
	endsTerm bool
}

var setIndexCount atomic.Int64

func newSetIndex(namespace string) *setIndex {
	return &setIndex{name: fmt.Sprint("verdict.selector.", setIndexCount.Add(1)), namespace: namespace}
}

// add returns a set's index keys. The cache calls it before the set can be read, so no pass misses a cached set.
func (x *setIndex) add(set client.Object) []string {
	if set.GetNamespace() != x.namespace {
		return nil
	}
	terms := termsOf(set)
	x.mu.Lock()
	defer x.mu.Unlock()
	var indexKeys []string
	for _, term := range terms {
		tree := &x.root
		indexKey := emptyTerm
		for _, key := range slices.Sorted(maps.Keys(term)) {
			tree = tree.grow(key)
			indexKey = extend(indexKey, key, term[key])
		}
		tree.endsTerm = true
		indexKeys = append(indexKeys, indexKey)
	}
	return indexKeys
}

// lookups returns the index keys of the sets that may select a Machine.
func (x *setIndex) lookups(machine labels.Set) []string {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.root.indexKeys(emptyTerm, machine)
}

// grow returns the child for a label key, and adds it if it is new.
func (t *keyTree) grow(key string) *keyTree {
	if t.children == nil {
		t.children = map[string]*keyTree{}
	}
	if t.children[key] == nil {
		t.children[key] = &keyTree{}
	}
	return t.children[key]
}

func (t *keyTree) indexKeys(prefix string, machine labels.Set) []string {
	var found []string
	if t.endsTerm {
		found = append(found, prefix)
	}
	for key, value := range machine {
		if child := t.children[key]; child != nil {
			found = append(found, child.indexKeys(extend(prefix, key, value), machine)...)
		}
	}
	return found
}

// emptyTerm is the index key of a set that requires no label, and starts every other.
const emptyTerm = "*"

func extend(indexKey, key, value string) string { return indexKey + "," + key + "=" + value }
