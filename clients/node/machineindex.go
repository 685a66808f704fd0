package node

import (
	"sync"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type label struct{ key, value string }

// machineIndex finds the Machines that a MachineSet's event concerns. Unlike a cache's index it can
// tell which of several labels is the rarest. It may lag: a Machine that it lacks has an event still to come.
type machineIndex struct {
	mu      sync.Mutex
	byName  machinesByName
	byLabel map[label]machinesByName
}

type machinesByName map[string]*indexedMachine

type indexedMachine struct {
	labels labels.Set
	key    client.ObjectKey
}

func newMachineIndex() *machineIndex {
	return &machineIndex{byName: machinesByName{}, byLabel: map[label]machinesByName{}}
}

// update records the Machine of a name, which is nil if it is gone.
func (x *machineIndex) update(name string, machine client.Object) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.remove(name)
	if machine == nil {
		return
	}
	entry := &indexedMachine{labels: machine.GetLabels(), key: keyOf(machine)}
	x.byName[name] = entry
	for key, value := range entry.labels {
		l := label{key, value}
		if x.byLabel[l] == nil {
			x.byLabel[l] = machinesByName{}
		}
		x.byLabel[l][name] = entry
	}
}

func (x *machineIndex) remove(name string) {
	entry := x.byName[name]
	if entry == nil {
		return
	}
	delete(x.byName, name)
	for key, value := range entry.labels {
		l := label{key, value}
		delete(x.byLabel[l], name)
		if len(x.byLabel[l]) == 0 {
			delete(x.byLabel, l)
		}
	}
}

// keys returns the reconcile keys of the Machines that have all of some labels.
func (x *machineIndex) keys(required labels.Set) []client.ObjectKey {
	x.mu.Lock()
	defer x.mu.Unlock()
	candidates := x.byName
	for key, value := range required {
		if having := x.byLabel[label{key, value}]; len(having) < len(candidates) {
			candidates = having
		}
	}
	var keys []client.ObjectKey
	for _, machine := range candidates {
		if requiredLabels(required).Matches(machine.labels) {
			keys = append(keys, machine.key)
		}
	}
	return keys
}
