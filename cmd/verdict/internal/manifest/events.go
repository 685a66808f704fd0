package manifest

import (
	"slices"

	"k8s.io/apimachinery/pkg/watch"
)

var eventTypes = []watch.EventType{watch.Added, watch.Modified, watch.Deleted, watch.Bookmark, watch.Error}

// isWatchEvent says whether a mapping is what a watch, or kubectl get --output-watch-events, puts around an object.
func isWatchEvent(f found) bool {
	_, hasObject := f.fields["object"].(map[string]any)
	hasType := slices.Contains(eventTypes, watch.EventType(stringAt(f.fields, "type")))
	return hasObject && hasType && (f.kind == "" || f.kind == "WatchEvent")
}

func (c *contents) addEvent(f found) {
	c.kubernetes = true
	if event := watch.EventType(stringAt(f.fields, "type")); event != watch.Bookmark {
		c.add(f.fields["object"], found{source: f.source, event: event})
	}
}

// lastStates returns the objects as a file's watch events leave them.
func lastStates(events []found) []found {
	last := map[objectID]int{}
	for i, f := range events {
		last[idOf(f.object())] = i
	}
	var states []found
	for i, f := range events {
		if last[idOf(f.object())] == i && f.event != watch.Deleted {
			states = append(states, f)
		}
	}
	return states
}
