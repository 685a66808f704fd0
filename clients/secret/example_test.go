package secret_test

import (
	"context"
	"fmt"
	"log"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/operator-verdict/verdict/clients/secret"
	"github.com/operator-verdict/verdict/policy"
)

func ExampleDecide() {
	conn := policy.NewEngine(policy.Default()) // Or a Conn from clients.Dial.
	change, err := secret.Decide(context.Background(), conn, secret.Facts{
		Component: secret.HyperShiftOperator,
		Name:      "azure-ingress-credentials",
		Hosted: parse(`
kind: HostedCluster
metadata: {namespace: clusters, name: juniper}
spec:
  infraID: juniper-4f2a
  platform:
    type: Azure
    azure:
      location: westeurope
      resourceGroup: juniper-rg
      subscriptionID: 00000000-0000-4000-8000-00000000aaaa
      tenantID: 00000000-0000-4000-8000-00000000bbbb
      azureAuthenticationConfig:
        azureAuthenticationConfigType: WorkloadIdentities
        workloadIdentities:
          ingress: {clientID: 00000000-0000-4000-8000-000000000003}`),
	})
	if err != nil {
		log.Fatal(err)
	}
	// The facts have no Secret, so change.Write would create this one.
	fmt.Println(change.Decision.GetReason(), change.After.GetNamespace(), change.After.GetName())
	// Output: Owner clusters-juniper azure-ingress-credentials
}

// parse stands in for reading an object from a cluster. Typed objects work too.
func parse(manifest string) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(manifest), o); err != nil {
		log.Fatal(err)
	}
	return o
}
