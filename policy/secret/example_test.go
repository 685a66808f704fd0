package secret_test

import (
	"fmt"
	"log"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/policy/secret"
)

// A caller that does not own a Secret is told who does.
func ExamplePolicy_Decide() {
	response, err := secret.Default().Decide(&verdictv1.DecideSecretRequest{
		Component: "hypershift-operator",
		Secret:    &verdictv1.Secret{Name: "azure-disk-csi-config"},
		Cluster:   &verdictv1.HostedCluster{Platform: "Azure"},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(response.GetDecision().GetAction(), response.GetOwner())
	// Output: ACTION_REJECT control-plane-operator
}
