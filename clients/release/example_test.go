package release_test

import (
	"context"
	"fmt"
	"log"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/operator-verdict/verdict/clients/release"
	"github.com/operator-verdict/verdict/policy"
)

// While the control plane upgrades, a new node class gets the last release that completed.
func ExampleDecide() {
	conn := policy.NewEngine(policy.Default()) // Or a Conn from clients.Dial.
	answer, err := release.Decide(context.Background(), conn, release.Facts{
		NodeClass: parse(`{kind: OpenshiftEC2NodeClass, metadata: {name: default}}`),
		ControlPlane: parse(`
kind: HostedControlPlane
metadata: {namespace: clusters-juniper, name: juniper}
status:
  versionStatus:
    desired: {version: 4.21.2, image: "registry.example/release:4.21.2"}
    history:
      - {state: Partial, version: 4.21.2, image: "registry.example/release:4.21.2"}
      - {state: Completed, version: 4.20.9, image: "registry.example/release:4.20.9"}`),
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer.Release.GetImage()) // answer.Write would store it in the class's status.
	// Output: registry.example/release:4.20.9
}

// parse stands in for reading an object from a cluster. Typed objects work too.
func parse(manifest string) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(manifest), o); err != nil {
		log.Fatal(err)
	}
	return o
}
