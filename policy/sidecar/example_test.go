package sidecar_test

import (
	"fmt"
	"log"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/policy/sidecar"
)

// The minter is a native sidecar only where the cluster runs those.
func ExamplePolicy_Decide() {
	for _, version := range []string{"1.27.16", "1.33.2"} {
		response, err := sidecar.Default().Decide(&verdictv1.DecideSidecarRequest{
			KubeVersion:    version,
			Platform:       "AWS",
			Image:          "registry.example/cpo:4.22",
			ServiceAccount: &verdictv1.ServiceAccount{Namespace: "kube-system", Name: "ledger"},
		})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(version, response.GetMinters()[0].GetPlacement(), response.GetDecision().GetReason())
	}
	// Output:
	// 1.27.16 PLACEMENT_CONTAINER APIServerTooOld
	// 1.33.2 PLACEMENT_NATIVE_SIDECAR NativeSidecarSupported
}
