package splice

import (
	"encoding/json"
	"slices"
)

// fresh stands for the index of an entry that the old text does not have.
const fresh = -1

// nameOf is what a container, a volume or a mount is known by, or "" for any other item.
func nameOf(item any) string {
	fields, _ := item.(map[string]any)
	// One volume may be mounted at several paths.
	for _, key := range []string{"mountPath", "name"} {
		if name, _ := fields[key].(string); name != "" {
			return key + "=" + name
		}
	}
	return ""
}

func identities(items []any) []string {
	ids := make([]string, len(items))
	for i, item := range items {
		ids[i] = nameOf(item)
		if ids[i] == "" {
			content, _ := json.Marshal(item) // It was read from YAML or JSON.
			ids[i] = string(content)
		}
	}
	return ids
}

// matchItems returns, for each wanted item, the index of the old item that it continues, or fresh.
func matchItems(old, want []any) []int {
	wantIDs := identities(want)
	matches := slices.Repeat([]int{fresh}, len(want))
	taken := make([]bool, len(old))
	match := func(wantIndex, oldIndex int) {
		matches[wantIndex] = oldIndex
		taken[oldIndex] = true
	}
	elsewhere := map[string][]int{}
	for i, id := range identities(old) {
		if i < len(want) && wantIDs[i] == id {
			match(i, i)
		} else {
			elsewhere[id] = append(elsewhere[id], i)
		}
	}
	for i, id := range wantIDs {
		if queue := elsewhere[id]; matches[i] == fresh && len(queue) > 0 {
			match(i, queue[0])
			elsewhere[id] = queue[1:]
		}
	}
	// A nameless item in the place of one that is gone is that item, changed: an argument, or an object of a List.
	next := 0
	for i, item := range want {
		if matches[i] == fresh && next < len(old) && !taken[next] && nameOf(item) == "" && nameOf(old[next]) == "" {
			match(i, next)
		}
		if matches[i] != fresh {
			next = matches[i] + 1
		}
	}
	return matches
}
