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

// readReserved adds systemReserved to kubeReserved, as Gardener did before v1.141, and
// prints the sums for the hash. A quantity that only one of them has is left untouched,
// since adding even zero can change how it prints.
func readReserved(kubelet *verdictv1.Kubelet, field string, v *fault.Violations) string {
	kube := reservedValues(kubelet.GetKubeReserved())
	system := reservedValues(kubelet.GetSystemReserved())
	var sums []string
	for i, name := range reservedFields {
		read := func(block string, text *string) *resource.Quantity {
			quantity, ok := parseQuantity(*text)
			if !ok {
				v.Addf(field+"."+block+"."+name, "%q is not a quantity; write it like 500m or 1Gi", *text)
			}
			return &quantity
		}
		var sum *resource.Quantity
		switch {
		case kube[i] != nil && system[i] != nil:
			sum = read("kube_reserved", kube[i])
			sum.Add(*read("system_reserved", system[i]))
		case kube[i] != nil:
			sum = read("kube_reserved", kube[i])
		case system[i] != nil:
			sum = read("system_reserved", system[i])
		}
		sums = append(sums, sum.String()) // A nil quantity prints as <nil>, which Gardener hashes too.
	}
	return strings.Join(sums, "-")
}

// parseQuantity refuses the likes of 1e999999999, on which resource.Quantity
// would compute for minutes.
func parseQuantity(text string) (resource.Quantity, bool) {
	const longest = 64
	const longestExponent = 2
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
