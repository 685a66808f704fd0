package manifest

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// An objectID leaves out the version: one object served in two versions is still one object.
type objectID struct {
	kind            schema.GroupKind
	namespace, name string
}

// copies are the places where one object was found.
type copies struct {
	first Object
	// differing are the sources of the copies that are not the same as the first.
	differing []string
}

func (l *loading) add(object Object) {
	if object.GetName() == "" {
		missing := fmt.Errorf("%s: metadata.name: is missing; give the object a name", object.Where())
		l.problem(cmp.Or(object.checkMetadata(), missing), &object)
		return
	}
	id := objectID{object.GroupVersionKind().GroupKind(), object.GetNamespace(), object.GetName()}
	switch known := l.byID[id]; {
	case known == nil:
		l.byID[id] = &copies{first: object}
		l.inOrder = append(l.inOrder, l.byID[id])
	case !reflect.DeepEqual(known.first.Object, object.Object):
		known.differing = append(known.differing, object.Source)
	}
}

// settle waits for the end of the input, since the last document may contradict the first.
func (l *loading) settle() {
	for _, c := range l.inOrder {
		if err := c.check(); err != nil {
			l.problem(err, &c.first)
		} else {
			l.result.Objects = append(l.result.Objects, c.first)
		}
	}
}

func (c *copies) check() error {
	// A namespace of the wrong type reads as none, which makes different objects look like copies.
	if err := c.first.checkMetadata(); err != nil || len(c.differing) == 0 {
		return err
	}
	return fmt.Errorf("%s: differs from the same object in %s; keep one copy", c.first.Where(), listPlaces(c.differing))
}

func listPlaces(sources []string) string {
	const most = 3
	if len(sources) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(sources[:most], " and "), len(sources)-most)
	}
	return strings.Join(sources, " and ")
}
