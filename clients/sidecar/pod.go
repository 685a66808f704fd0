package sidecar

import (
	"maps"
	"path"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/object"
)

const (
	containers     = "containers"
	initContainers = "initContainers"
	volumes        = "volumes"
	volumeMounts   = "volumeMounts"
)

var listFor = map[verdictv1.Placement]string{
	verdictv1.Placement_PLACEMENT_CONTAINER:      containers,
	verdictv1.Placement_PLACEMENT_NATIVE_SIDECAR: initContainers,
	verdictv1.Placement_PLACEMENT_INIT_CONTAINER: initContainers,
}

// inject puts one minter into a pod spec, with the security context if it is new there.
// Doing it again changes nothing.
func inject(pod object.Fields, m *verdictv1.Minter, security object.Fields) {
	list := listFor[m.GetPlacement()]
	container := find(pod, list, m.GetName())
	for _, other := range []string{containers, initContainers} {
		if moved := find(pod, other, m.GetName()); moved != nil && other != list {
			remove(pod, other, m.GetName())
			if container == nil {
				container = moved
			}
		}
	}
	if container == nil {
		container = newContainer(m, security)
	}
	update(container, m)
	insert(pod, list, container, m.GetBeforeInitContainer())

	if volume := m.GetTokenVolume(); volume != nil {
		if find(pod, volumes, volume.GetName()) == nil {
			add(pod, volumes, object.Fields{"name": volume.GetName(), "emptyDir": object.Fields{"medium": "Memory"}})
		}
		reader := find(pod, containers, volume.GetContainer())
		if reader != nil && mountAt(reader, volume.GetMountPath()) == nil {
			add(reader, volumeMounts, object.Fields{"name": volume.GetName(), "mountPath": volume.GetMountPath()})
		}
	}
}

// newContainer has the fields that an administrator may tune afterwards.
func newContainer(m *verdictv1.Minter, security object.Fields) object.Fields {
	container := object.Fields{"name": m.GetName()}
	for _, request := range m.GetRequests() {
		object.Make(container, "resources", "requests")[request.GetKey()] = request.GetValue()
	}
	for _, limit := range m.GetLimits() {
		object.Make(container, "resources", "limits")[limit.GetKey()] = limit.GetValue()
	}
	if security != nil {
		container["securityContext"] = runtime.DeepCopyJSON(security)
	}
	if policy := m.GetImagePullPolicy(); policy != "" {
		container["imagePullPolicy"] = policy
	}
	if policy := m.GetTerminationMessagePolicy(); policy != "" {
		container["terminationMessagePolicy"] = policy
	}
	return container
}

// update sets the fields that the decision owns.
func update(container object.Fields, m *verdictv1.Minter) {
	container["image"] = m.GetImage()
	container["command"] = object.List(m.GetCommand())
	container["args"] = object.List(m.GetArgs())
	delete(container, "restartPolicy")
	if m.GetPlacement() == verdictv1.Placement_PLACEMENT_NATIVE_SIDECAR {
		container["restartPolicy"] = "Always"
	}
	setProbe(container, m.GetStartupProbe())
	for _, want := range m.GetVolumeMounts() {
		mount := mountAt(container, want.GetMountPath())
		if mount == nil {
			mount = object.Fields{}
			add(container, volumeMounts, mount)
		}
		if readOnly, _ := mount["readOnly"].(bool); mount["name"] == want.GetName() && readOnly == want.GetReadOnly() {
			continue
		}
		clear(mount)
		mount["name"] = want.GetName()
		mount["mountPath"] = want.GetMountPath()
		if want.GetReadOnly() {
			mount["readOnly"] = true
		}
	}
}

func setProbe(container object.Fields, probe *verdictv1.StartupProbe) {
	if probe == nil {
		delete(container, "startupProbe")
		return
	}
	want := object.Fields{
		"exec":             object.Fields{"command": object.List(probe.GetCommand())},
		"periodSeconds":    int64(probe.GetPeriodSeconds()),
		"failureThreshold": int64(probe.GetFailureThreshold()),
	}
	// What the API server fills in is no difference, or a stored workload would never be up to date.
	have := maps.Clone(object.At(container, "startupProbe"))
	maps.DeleteFunc(have, func(key string, value any) bool {
		return (key == "timeoutSeconds" || key == "successThreshold") && value == int64(1)
	})
	if !reflect.DeepEqual(have, want) {
		container["startupProbe"] = want
	}
}

// insert adds a container to the end of a list if it is not there, and moves it if it must go before another.
func insert(pod object.Fields, list string, container object.Fields, before string) {
	items := object.Items(pod, list)
	at := slices.IndexFunc(items, named(container["name"]))
	if at < 0 {
		at = len(items)
		items = append(items, container)
	}
	if reader := slices.IndexFunc(items, named(before)); before != "" && reader >= 0 && reader < at {
		items = slices.Insert(slices.Delete(items, at, at+1), reader, container)
	}
	pod[list] = object.List(items)
}

func named(name any) func(object.Fields) bool {
	return func(item object.Fields) bool { return item["name"] == name }
}

func find(parent object.Fields, list string, name any) object.Fields {
	items := object.Items(parent, list)
	if i := slices.IndexFunc(items, named(name)); i >= 0 {
		return items[i]
	}
	return nil
}

func add(parent object.Fields, list string, item object.Fields) {
	parent[list] = object.List(append(object.Items(parent, list), item))
}

func remove(parent object.Fields, list, name string) {
	rest := slices.DeleteFunc(object.Items(parent, list), named(name))
	parent[list] = object.List(rest)
	if len(rest) == 0 {
		delete(parent, list)
	}
}

func mountAt(container object.Fields, mountPath string) object.Fields {
	for _, mount := range object.Items(container, volumeMounts) {
		if at, _ := mount["mountPath"].(string); path.Clean(at) == path.Clean(mountPath) {
			return mount
		}
	}
	return nil
}
