package manifest

import (
	"fmt"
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
