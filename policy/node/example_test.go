package node_test

import (
	"fmt"
	"log"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/policy/node"
)

// A node of a pool that replaces its nodes gets the label. A node without a Machine has to wait.
func ExamplePolicy_Decide() {
	workers := map[string]string{"pool": "workers"}
	response, err := node.Default().Decide(&verdictv1.DecideNodeLabelsRequest{
		Nodes:    []*verdictv1.Node{{Name: "alder"}, {Name: "birch"}},
		Machines: []*verdictv1.Machine{{Name: "workers-1", NodeName: "alder", Labels: workers}},
		MachineSets: []*verdictv1.MachineSet{
			{Name: "workers", Selector: &verdictv1.LabelSelector{MatchLabels: workers}},
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, answer := range response.GetNodes() {
		d := answer.GetDecision()
		fmt.Println(d.GetSubject().GetName(), d.GetAction(), d.GetReason())
	}
	// Output:
	// alder ACTION_APPLY ReplacePool
	// birch ACTION_WAIT MachineNotLinked
}
