package requests

import (
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/contract"
)

var lastChange = time.Date(2026, time.January, 12, 10, 30, 0, 0, time.UTC)

// release has one to four history entries. A third of the control planes are
// upgrading, and a quarter of the classes are pinned.
func (c cluster) release() contract.Request {
	minor := 18 + c.IntN(5)
	history := make([]*verdictv1.HistoryEntry, 1+c.IntN(4))
	for i := range history {
		r := c.releaseAt(minor - i)
		history[i] = &verdictv1.HistoryEntry{
			State:          "Completed",
			Version:        r.GetVersion(),
			Image:          r.GetImage(),
			CompletionTime: timestamppb.New(lastChange.AddDate(0, -3*i, -c.IntN(30))),
		}
	}
	status := &verdictv1.VersionStatus{Desired: releaseOf(history[0]), History: history}
	request := &verdictv1.DecideReleaseRequest{
		Labels:    c.labels(),
		NodeClass: &verdictv1.NodeClass{Name: c.pick("default", "gpu", "spot-workers")},
		ControlPlane: &verdictv1.ControlPlane{
			Namespace:           c.namespace,
			VersionStatus:       status,
			ControlPlaneVersion: status,
			NetworkType:         "OVNKubernetes",
			Platform:            "AWS",
		},
	}
	if c.oneIn(3) {
		history[0].State = "Partial"
		history[0].CompletionTime = nil
		request.ControlPlane.UpgradeAge = durationpb.New(time.Duration(c.IntN(7200)) * time.Second)
	}
	if !c.oneIn(10) {
		request.NodeClass.Current = releaseOf(history[c.IntN(min(2, len(history)))])
	}
	if c.oneIn(4) {
		c.pin(request, minor)
	}
	return request
}

func (c cluster) pin(request *verdictv1.DecideReleaseRequest, controlPlaneMinor int) {
	pin := c.releaseAt(controlPlaneMinor + 1 - c.IntN(7))
	request.NodeClass.PinnedVersion = pin.GetVersion()
	if c.oneIn(2) {
		request.NodeClass.Current = pin
	}
	request.Graph = &verdictv1.GraphLookup{Outcome: verdictv1.GraphOutcome_GRAPH_OUTCOME_FOUND, Payload: pin.GetImage()}
	if c.oneIn(5) {
		failures := []verdictv1.GraphOutcome{
			verdictv1.GraphOutcome_GRAPH_OUTCOME_NOT_FOUND,
			verdictv1.GraphOutcome_GRAPH_OUTCOME_UNAVAILABLE,
		}
		request.Graph = &verdictv1.GraphLookup{Outcome: failures[c.IntN(2)]}
	}
}

func (c cluster) releaseAt(minor int) *verdictv1.Release {
	return &verdictv1.Release{
		Version: fmt.Sprintf("4.%d.%d", minor, c.IntN(30)),
		Image:   "quay.io/openshift-release-dev/ocp-release@sha256:" + c.hex(64),
	}
}

func releaseOf(entry *verdictv1.HistoryEntry) *verdictv1.Release {
	return &verdictv1.Release{Version: entry.GetVersion(), Image: entry.GetImage()}
}
