package sidecar

import (
	"slices"
	"strings"

	"github.com/operator-verdict/verdict/internal/object"
)

// keepMinters carries the stored pod's minters over to one rendered afresh, each at
// its old position with its volumes and mounts. If nothing else has changed the two
// are then equal, so an outage rolls no pod.
func keepMinters(fresh, stored object.Fields) {
	var mounted []any
	for _, list := range []string{initContainers, containers} {
		for i, container := range object.Items(stored, list) {
			name, _ := container["name"].(string)
			if !isMinter(container) {
				continue
			}
			for _, from := range []string{initContainers, containers} {
				if find(fresh, from, name) != nil {
					remove(fresh, from, name)
				}
			}
			insert(fresh, list, i, container)
			for _, mount := range object.Items(container, volumeMounts) {
				mounted = append(mounted, mount["name"])
			}
		}
	}
	for i, volume := range object.Items(stored, volumes) {
		if slices.Contains(mounted, volume["name"]) && find(fresh, volumes, volume["name"]) == nil {
			insert(fresh, volumes, i, volume)
		}
	}
	keepReaderMounts(reader(fresh), reader(stored), func(name any) bool {
		return slices.Contains(mounted, name) && find(stored, volumes, name)["emptyDir"] != nil
	})
}

func keepReaderMounts(fresh, stored object.Fields, carriesToken func(volume any) bool) {
	for i, mount := range object.Items(stored, volumeMounts) {
		if at, _ := mount["mountPath"].(string); fresh != nil && carriesToken(mount["name"]) && mountAt(fresh, at) == nil {
			insert(fresh, volumeMounts, i, mount)
		}
	}
}

// isMinter looks at the command too: a workload may have a container of its own with such a name.
func isMinter(container object.Fields) bool {
	name, _ := container["name"].(string)
	command, _ := container["command"].([]any)
	return strings.HasSuffix(name, minterSuffix) && slices.Contains(command, any(minterSuffix))
}

func reader(pod object.Fields) object.Fields {
	for _, container := range object.Items(pod, containers) {
		if !isMinter(container) {
			return container
		}
	}
	return nil
}

func insert(parent object.Fields, list string, at int, item object.Fields) {
	items := object.Items(parent, list)
	parent[list] = object.List(slices.Insert(items, min(at, len(items)), item))
}
