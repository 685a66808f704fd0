package manifest

import (
	"encoding/json"
	"slices"

	"go.yaml.in/yaml/v3"
)

// nameOf is what a container, a volume or a mount is known by, or "" for any other item.
func nameOf(item any) string {
	fields, _ := item.(map[string]any)
	// One volume may be mounted at several paths.
	for _, key := range []string{"mountPath", "name"} {
		if name := stringAt(fields, key); name != "" {
			return key + "=" + name
		}
	}
	return ""
}

func identities(items []any) []string {
	ids := make([]string, len(items))
	for i, item := range items {
		if ids[i] = nameOf(item); ids[i] == "" {
			content, _ := json.Marshal(item) // It was read from YAML or JSON.
			ids[i] = string(content)
		}
	}
	return ids
}

// matchItems returns, for each wanted item, the index of the old item that it continues, or fresh.
func matchItems(old, want []any) []int {
	oldIDs, wantIDs := identities(old), identities(want)
	matches, taken := slices.Repeat([]int{fresh}, len(want)), make([]bool, len(old))
	elsewhere := map[string][]int{}
	for i, id := range oldIDs {
		if i < len(want) && wantIDs[i] == id {
			matches[i], taken[i] = i, true
		} else {
			elsewhere[id] = append(elsewhere[id], i)
		}
	}
	for i, id := range wantIDs {
		if queue := elsewhere[id]; matches[i] == fresh && len(queue) > 0 {
			matches[i], taken[queue[0]], elsewhere[id] = queue[0], true, queue[1:]
		}
	}
	// A nameless item in the place of one that is gone is that item, changed: an argument, or an object of a List.
	next := 0
	for i, item := range want {
		if matches[i] == fresh && next < len(old) && !taken[next] && nameOf(item) == "" && nameOf(old[next]) == "" {
			matches[i], taken[next] = next, true
		}
		if matches[i] != fresh {
			next = matches[i] + 1
		}
	}
	return matches
}

// departures finds the containers that leave their list in a pod spec, since they may turn up in the other.
func (s *splicer) departures(spec *span, want map[string]any) map[string]placed {
	departed := map[string]placed{}
	for _, e := range spec.entries {
		key, list := e.key.node.Value, e.value
		if key != "containers" && key != "initContainers" || !list.isBlock() || list.node.Kind != yaml.SequenceNode {
			continue
		}
		items, _ := want[key].([]any)
		staying := map[string]bool{"": true}
		for _, item := range items {
			staying[nameOf(item)] = true
		}
		for _, item := range s.place(list, s.text.nextLine(e.indicator)) {
			if name := nameOf(oldValue(item.value.node)); !staying[name] {
				departed[name] = item
			}
		}
	}
	return departed
}

// movedItem writes a container with the comments and key order that it had in the other list.
func (s *splicer) movedItem(want any, column int) (string, bool) {
	name := nameOf(want)
	item, ok := s.departed[name]
	if !ok {
		return "", false
	}
	delete(s.departed, name)
	return shift(s.blockEntry(item, want), column-item.column), true
}
