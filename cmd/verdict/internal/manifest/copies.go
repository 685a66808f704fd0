package manifest

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// An objectID leaves out the version: one object served in two versions is still one object.
type objectID struct {
	kind            schema.GroupKind
	namespace, name string
}

func idOf(o Object) objectID {
	return objectID{o.GroupVersionKind().GroupKind(), o.GetNamespace(), o.GetName()}
}

// copies are the places where one object was found.
type copies struct {
	first Object
	// differing are the sources of the copies that are not the same as the first.
	differing []string
}

// add takes a further copy. Of two that differ in nothing that matters, it keeps the later version.
func (c *copies) add(other Object, sameFacts func(a, b *unstructured.Unstructured) bool) {
	if reflect.DeepEqual(c.first.Object, other.Object) {
		return
	}
	sameUID := other.GetUID() != "" && other.GetUID() == c.first.GetUID()
	canCompare := sameFacts != nil && c.first.checkMetadata() == nil && other.checkMetadata() == nil
	switch {
	case !sameUID || !canCompare || !sameFacts(c.first.Unstructured, other.Unstructured):
		c.differing = append(c.differing, other.Source)
	case resourceVersion(other) > resourceVersion(c.first):
		c.first = other
	}
}

// resourceVersion is 0 where it is not a number.
func resourceVersion(o Object) uint64 {
	version, _ := strconv.ParseUint(o.GetResourceVersion(), 10, 64)
	return version
}

func (c *copies) check() error {
	// A namespace of the wrong type reads as none, which makes different objects look like copies.
	if err := c.first.checkMetadata(); err != nil || len(c.differing) == 0 {
		return err
	}
	return fmt.Errorf("%s: differs from the same object in %s; keep one copy",
		c.first.Where(), listSources(c.differing))
}

func listSources(sources []string) string {
	const most = 3
	if len(sources) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(sources[:most], " and "), len(sources)-most)
	}
	return strings.Join(sources, " and ")
}
