package shoot_test

import (
	"fmt"
	"log"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/policy/shoot"
)

// A rotation that is being prepared needs a reconcile to go on.
func ExamplePolicy_Decide() {
	response, err := shoot.Default().Decide(&verdictv1.DecideShootRequest{
		Shoot:  &verdictv1.Shoot{Name: "fern", CaRotation: &verdictv1.Rotation{Phase: "Preparing"}},
		Worker: &verdictv1.Worker{PoolHashes: &verdictv1.PoolHashes{}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(response.GetDecision().GetReason(), response.GetOperationUpdate().GetOperation())
	// Output: ReconcileDue reconcile
}
