package shoot

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/fault"
)

var reservedFields = [4]string{"cpu", "memory", "pid", "ephemeral_storage"}

func reservedValues(r *verdictv1.ReservedResources) [4]*string {
	if r == nil {
		return [4]*string{}
	}
	return [4]*string{r.Cpu, r.Memory, r.Pid, r.EphemeralStorage}
}

// reserved has a value for each of reservedFields.
type reserved [4]struct {
	sum resource.Quantity
	set bool
}

// readReserved adds systemReserved to kubeReserved, as Gardener did before v1.141.
// A quantity that only one of them has is left untouched, since adding even zero
// can change how it prints.
func readReserved(kubelet *verdictv1.Kubelet, from origin, v *fault.Violations) (r reserved) {
	kube, system := reservedValues(kubelet.GetKubeReserved()), reservedValues(kubelet.GetSystemReserved())
	for i, name := range reservedFields {
		read := func(block string, text *string) resource.Quantity {
			quantity, ok := parseQuantity(*text)
			if !ok {
				v.Addf(from.field("kubelet."+block+"."+name), "%q is not a quantity; write it like 500m or 1Gi", *text)
			}
			return quantity
		}
		r[i].set = kube[i] != nil || system[i] != nil
		switch {
		case kube[i] != nil && system[i] != nil:
			r[i].sum = read("kube_reserved", kube[i])
			r[i].sum.Add(read("system_reserved", system[i]))
		case kube[i] != nil:
			r[i].sum = read("kube_reserved", kube[i])
		case system[i] != nil:
			r[i].sum = read("system_reserved", system[i])
		}
	}
	return r
}

func (r reserved) String() string {
	var printed [4]string
	for i, value := range r {
		printed[i] = "<nil>"
		if value.set {
			printed[i] = value.sum.String()
		}
	}
	return strings.Join(printed[:], "-")
}

// parseQuantity refuses the likes of 1e999999999, on which resource.Quantity
// would compute for minutes.
func parseQuantity(text string) (resource.Quantity, bool) {
	const longest, longestExponent = 64, 2
	text = strings.TrimSpace(text)
	if len(text) > longest {
		return resource.Quantity{}, false
	}
	if e := strings.IndexAny(text, "eE"); e >= 0 && len(strings.TrimLeft(text[e+1:], "+-0")) > longestExponent {
		return resource.Quantity{}, false
	}
	quantity, err := resource.ParseQuantity(text)
	return quantity, err == nil
}
