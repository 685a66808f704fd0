package inject

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/manifest"
	"github.com/operator-verdict/verdict/internal/object"
)

// A quota is a ResourceQuota of the input.
type quota struct {
	where, namespace string
	hard             object.Fields
}

// readQuotas finds the quotas among objects. Those that name no namespace are in the given one.
func readQuotas(objects []manifest.Object, namespace string) []quota {
	var quotas []quota
	for _, o := range objects {
		if o.GetAPIVersion() == "v1" && o.GetKind() == "ResourceQuota" {
			quotas = append(quotas, quota{
				where:     o.Where(),
				namespace: cmp.Or(o.GetNamespace(), namespace),
				hard:      object.At(o.Object, "spec", "hard"),
			})
		}
	}
	return quotas
}

// quotaNotes names the limits that a quota asks of every container and that a minter lacks.
// It is no refusal, since a LimitRange in the cluster may supply them.
func quotaNotes(o manifest.Object, quotas []quota, namespace string) []string {
	// A quota asks nothing of the containers of a pod that has resources as a whole.
	if len(object.At(podOf(o), "resources")) > 0 {
		return nil
	}
	var notes []string
	for _, q := range quotas {
		for _, resource := range []string{"cpu", "memory"} {
			counted := q.namespace == cmp.Or(o.GetNamespace(), namespace) && q.hard["limits."+resource] != nil
			if counted && minterLacksLimit(o, resource) {
				notes = append(notes, fmt.Sprintf(
					"%s: the minter has no %s limit, so %s will forbid the pod unless a LimitRange gives it one; "+
						"set sidecar.limits in a policy file",
					o.Where(), resource, q.where))
			}
		}
	}
	return notes
}

func minterLacksLimit(o manifest.Object, resource string) bool {
	return slices.ContainsFunc(containersOf(o), func(container object.Fields) bool {
		return isMinter(container) && object.At(container, "resources", "limits")[resource] == nil
	})
}
