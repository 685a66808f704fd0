package node_test

import (
	"context"
	"fmt"
	"log"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/clients/node"
	"github.com/operator-verdict/verdict/policy"
)

func ExampleDecide() {
	conn := policy.NewEngine(policy.Default()) // Or a Conn from clients.Dial.
	changes, err := node.Decide(context.Background(), conn, node.Facts{
		Namespace: "clusters-juniper",
		Nodes: []client.Object{
			parse(`{kind: Node, metadata: {name: linked}}`),
			parse(`{kind: Node, metadata: {name: new}}`),
		},
		Machines: []client.Object{parse(`
kind: Machine
metadata: {namespace: clusters-juniper, name: web-1, labels: {pool: web}}
status: {nodeRef: {name: linked}}`)},
		MachineSets: []client.Object{parse(`
kind: MachineSet
metadata: {namespace: clusters-juniper, name: web}
spec: {selector: {matchLabels: {pool: web}}}`)},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, change := range changes {
		fmt.Println(change.Before.GetName(), change.Decision.GetReason())
		if change.After != nil { // change.Write would store it.
			fmt.Println(change.After.GetLabels())
		}
	}
	// Output:
	// linked ReplacePool
	// map[hypershift.openshift.io/nodepool-globalps-enabled:true]
	// new MachineNotLinked
}

// parse stands in for reading an object from a cluster. Typed objects work too.
func parse(manifest string) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(manifest), o); err != nil {
		log.Fatal(err)
	}
	return o
}
