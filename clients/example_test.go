package clients_test

import (
	"context"
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/node"
	"github.com/operator-verdict/verdict/policy"
)

// An operator asks, and then writes the change. An in-memory client stands in for its cluster here.
func Example() {
	ctx := context.Background()
	conn := policy.NewEngine(policy.Default()) // Or a Conn from clients.Dial.
	worker := &corev1.Node{}
	worker.Name = "worker-1"
	guest := fake.NewClientBuilder().WithObjects(worker).Build()

	changes, err := node.Decide(ctx, conn, node.Facts{
		Namespace: "clusters-juniper",
		Nodes:     []client.Object{worker},
		Machines: []client.Object{parse(`
kind: Machine
metadata: {namespace: clusters-juniper, name: web-1, labels: {pool: web}}
status: {nodeRef: {name: worker-1}}`)},
		MachineSets: []client.Object{parse(`
kind: MachineSet
metadata: {namespace: clusters-juniper, name: web}
spec: {selector: {matchLabels: {pool: web}}}`)},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, change := range changes {
		if err := change.Write(ctx, guest); err != nil {
			log.Fatal(err)
		}
	}

	if err := guest.Get(ctx, client.ObjectKeyFromObject(worker), worker); err != nil {
		log.Fatal(err)
	}
	fmt.Println(worker.Labels)
	// Output: map[hypershift.openshift.io/nodepool-globalps-enabled:true]
}

// In an outage, a reconciler comes back in a few seconds and returns no error.
func ExampleRequeue() {
	conn := policy.NewEngine(nil) // An engine without a policy cannot answer.
	worker := &corev1.Node{}
	worker.Name = "worker-1"
	facts := node.Facts{Namespace: "clusters-juniper", Nodes: []client.Object{worker}}

	_, err := node.Decide(context.Background(), conn, facts)
	fmt.Println("outage:", clients.IsHold(err))

	result, err := clients.Requeue(err)
	fmt.Println("requeued:", result.RequeueAfter > 0, "error:", err)
	// Output:
	// outage: true
	// requeued: true error: <nil>
}

// parse stands in for reading an object from a cluster. Typed objects work too.
func parse(manifest string) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(manifest), o); err != nil {
		log.Fatal(err)
	}
	return o
}
