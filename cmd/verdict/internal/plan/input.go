// Package plan makes every decision that a set of objects allows, and changes nothing.
package plan

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/fleet"
	"github.com/operator-verdict/verdict/cmd/verdict/internal/manifest"
	"github.com/operator-verdict/verdict/internal/kinds"
	"github.com/operator-verdict/verdict/internal/object"
)

// wanted has the Secrets too, which a job gets by name and does not list.
var wanted = func() map[schema.GroupKind]bool {
	all := map[schema.GroupKind]bool{kinds.Secret.GroupKind: true}
	for _, job := range fleet.Jobs() {
		for _, need := range slices.Concat(job.Needs, job.Wants) {
			all[need.Kind.GroupKind] = true
		}
	}
	return all
}()

// Wants says whether a kind plays a part in any decision.
func Wants(kind schema.GroupKind) bool { return wanted[kind] }

// Input is the objects to decide about. Its zero value is empty.
type Input struct {
	byKind map[schema.GroupKind][]client.Object
	byKey  map[key]client.Object
	source map[client.Object]manifest.Object
	// broken objects were reported and cannot be used. What depends on one gets no
	// answer, rather than the answer for its absence.
	broken map[schema.GroupKind][]client.Object
	lost   []manifest.Lost
}

type key struct {
	kind schema.GroupKind
	client.ObjectKey
}

func kindOf(o client.Object) schema.GroupKind {
	return o.GetObjectKind().GroupVersionKind().GroupKind()
}

func (in *Input) init() {
	if in.byKind == nil {
		in.byKind, in.byKey = map[schema.GroupKind][]client.Object{}, map[key]client.Object{}
		in.source, in.broken = map[client.Object]manifest.Object{}, map[schema.GroupKind][]client.Object{}
	}
}

// Add takes unstructured objects. One that is there already is ignored.
func (in *Input) Add(objects ...client.Object) {
	in.init()
	for _, o := range objects {
		k := key{kindOf(o), client.ObjectKeyFromObject(o)}
		if in.byKey[k] == nil {
			in.byKind[k.kind], in.byKey[k] = append(in.byKind[k.kind], o), o
		}
	}
}

// AddFiles takes what was read from files, and remembers where each object came from.
func (in *Input) AddFiles(files manifest.Result) {
	in.init()
	for _, o := range files.Objects {
		in.Add(o.Unstructured)
		in.source[o.Unstructured] = o
	}
	in.lost = append(in.lost, files.Lost...)
	for _, problem := range files.Problems {
		if o := problem.Object; o != nil {
			in.broken[kindOf(o)] = append(in.broken[kindOf(o)], o.Unstructured)
		}
	}
}

func (in *Input) all(kind kinds.Kind) []client.Object { return in.byKind[kind.GroupKind] }

func (in *Input) inNamespace(kind kinds.Kind, namespace string) []client.Object {
	return slices.DeleteFunc(slices.Clone(in.all(kind)), func(o client.Object) bool { return o.GetNamespace() != namespace })
}

func (in *Input) get(kind kinds.Kind, name client.ObjectKey) client.Object {
	return in.byKey[key{kind.GroupKind, name}]
}

// isBroken takes an empty name for any in the namespace.
func (in *Input) isBroken(kind kinds.Kind, name client.ObjectKey) bool {
	return in.isLost(kind, name.Name) || slices.ContainsFunc(in.broken[kind.GroupKind], func(o client.Object) bool {
		return o.GetNamespace() == name.Namespace && (name.Name == "" || o.GetName() == name.Name)
	})
}

// isLost says whether such an object may be in a document that does not parse.
func (in *Input) isLost(kind kinds.Kind, name string) bool {
	return slices.ContainsFunc(in.lost, func(l manifest.Lost) bool { return l.MayBe(kind.GroupKind, name) })
}

// namespaces counts broken objects too: they still show that a second cluster is there.
func (in *Input) namespaces(kind kinds.Kind) []string {
	seen := map[string]bool{}
	for _, o := range slices.Concat(in.all(kind), in.broken[kind.GroupKind]) {
		seen[o.GetNamespace()] = true
	}
	return slices.Sorted(maps.Keys(seen))
}

// locate puts the file and document in front of an error about an object.
func (in *Input) locate(err error) error {
	var about *object.Error
	if errors.As(err, &about) {
		if source, ok := in.source[about.Object]; ok {
			return fmt.Errorf("%s: %w", source.Where(), about.Err)
		}
	}
	return err
}
