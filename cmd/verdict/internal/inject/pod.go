package inject

import (
	"slices"
	"strings"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/manifest"
	"github.com/operator-verdict/verdict/internal/kinds"
	"github.com/operator-verdict/verdict/internal/object"
)

const (
	// csiMinter is the minter's name in the csi profile, and ends its name in the other.
	csiMinter                  = "token-minter"
	defaultContainerAnnotation = "kubectl.kubernetes.io/default-container"
)

func isWorkload(o manifest.Object) bool { return kinds.IsWorkload(o.Unstructured) }

func podOf(o manifest.Object) object.Fields {
	return object.At(o.Object, kinds.PodSpecPath(o.GetKind())...)
}

// containersOf returns a workload's containers and init containers.
func containersOf(o manifest.Object) []object.Fields {
	return slices.Concat(object.Items(podOf(o), "containers"), object.Items(podOf(o), "initContainers"))
}

func isMinter(container object.Fields) bool {
	name, _ := container["name"].(string)
	return strings.HasSuffix(name, csiMinter)
}
