package release_test

import (
	"fmt"
	"log"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/policy/release"
)

// While an upgrade rolls out, a class gets the release that the control plane last completed.
func ExamplePolicy_Decide() {
	history := []*verdictv1.HistoryEntry{
		{State: "Partial", Version: "4.22.0", Image: "registry.example/release:4.22.0"},
		{State: "Completed", Version: "4.21.5", Image: "registry.example/release:4.21.5"},
	}
	response, err := release.Default().Decide(&verdictv1.DecideReleaseRequest{
		NodeClass:    &verdictv1.NodeClass{Name: "default"},
		ControlPlane: &verdictv1.ControlPlane{VersionStatus: &verdictv1.VersionStatus{History: history}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(response.GetDecision().GetReason(), response.GetRelease().GetImage())
	// Output: CompletedRelease registry.example/release:4.21.5
}
