package shoot_test

import (
	"context"
	"fmt"
	"log"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/operator-verdict/verdict/clients/shoot"
	"github.com/operator-verdict/verdict/policy"
)

// A CA rotation waits for the pool "cpu", and the Worker now reports that the pool is up to date.
func ExampleDecide() {
	conn := policy.NewEngine(policy.Default()) // Or a Conn from clients.Dial.
	change, err := shoot.Decide(context.Background(), conn, shoot.Facts{
		Shoot: parse(`
kind: Shoot
metadata: {namespace: garden-dev, name: fern, generation: 7}
spec:
  kubernetes: {version: 1.33.2}
  provider:
    workers: [{name: cpu, updateStrategy: ManualInPlaceUpdate, machine: {image: {version: 1877.3.0}}}]
status:
  observedGeneration: 7
  lastOperation: {state: Succeeded}
  inPlaceUpdates: {pendingWorkerUpdates: {manualInPlaceUpdate: [cpu]}}
  credentials:
    rotation: {certificateAuthorities: {phase: Preparing, lastInitiationTime: "2026-01-01T03:30:00Z"}}`),
		Worker: parse(`
kind: Worker
status: {inPlaceUpdates: {workerPoolToHashMap: {cpu: 375725184af34045}}}`),
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(change.After.GetAnnotations()) // change.Write would store it.
	// Output: map[gardener.cloud/operation:reconcile]
}

// parse stands in for reading an object from a cluster. Typed objects work too.
func parse(manifest string) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(manifest), o); err != nil {
		log.Fatal(err)
	}
	return o
}
