package sidecar

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
)

// resources is what a new minter of one profile asks for.
type resources struct{ requests, limits amounts }

// amounts holds valid quantities. An empty one is not set.
type amounts struct{ cpu, memory string }

// list leaves out what the pod sets as a whole, since its containers may not add up to more.
func (a amounts) list(shared []string) []*verdictv1.KeyValue {
	all := []*verdictv1.KeyValue{{Key: "cpu", Value: a.cpu}, {Key: "memory", Value: a.memory}}
	return slices.DeleteFunc(all, func(amount *verdictv1.KeyValue) bool {
		return amount.GetValue() == "" || slices.Contains(shared, amount.GetKey())
	})
}

// limitBelowRequest names a resource of which a minter requests more than its limit, or returns "".
func limitBelowRequest(minter *verdictv1.Minter) string {
	for _, limit := range minter.GetLimits() {
		most := resource.MustParse(limit.GetValue())
		for _, request := range minter.GetRequests() {
			if request.GetKey() == limit.GetKey() && most.Cmp(resource.MustParse(request.GetValue())) < 0 {
				return limit.GetKey()
			}
		}
	}
	return ""
}
