package policy_test

import (
	"context"
	"fmt"
	"log"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/policy"
)

// An Engine takes the place of a connection, for a program that needs no service.
func ExampleEngine() {
	shoots := verdictv1.NewShootServiceClient(policy.NewEngine(policy.Default()))
	response, err := shoots.DecideShoot(context.Background(), &verdictv1.DecideShootRequest{
		Shoot:  &verdictv1.Shoot{Name: "fern", CaRotation: &verdictv1.Rotation{Phase: "Preparing"}},
		Worker: &verdictv1.Worker{PoolHashes: &verdictv1.PoolHashes{}},
	})
	fmt.Println(response.GetDecision().GetReason(), err)
	// Output: ReconcileDue <nil>
}

// An override changes a setting for the requests whose labels it selects.
func ExampleParse() {
	p, err := policy.Parse("policy.yaml", []byte(`
apiVersion: verdict/v1
kind: Policy
overrides:
  - name: canary
    selector: {matchLabels: {stage: canary}}
    sidecar: {mode: container}
`))
	if err != nil {
		log.Fatal(err)
	}
	sidecars := verdictv1.NewSidecarServiceClient(policy.NewEngine(p))
	for _, stage := range []string{"canary", "production"} {
		response, err := sidecars.DecideSidecar(context.Background(), &verdictv1.DecideSidecarRequest{
			Labels:         map[string]string{"stage": stage},
			KubeVersion:    "1.33.2",
			Platform:       "AWS",
			Image:          "registry.example/cpo:4.22",
			ServiceAccount: &verdictv1.ServiceAccount{Namespace: "kube-system", Name: "ledger"},
		})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(stage, response.GetDecision().GetReason())
	}
	// Output:
	// canary PolicyRequiresContainer
	// production NativeSidecarSupported
}
