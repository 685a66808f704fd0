package secret

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/internal/fault"
	"github.com/operator-verdict/verdict/internal/hypershift"
	"github.com/operator-verdict/verdict/internal/object"
)

// Component is an operator that writes such Secrets.
type Component string

const (
	// ControlPlaneOperator works from a HostedControlPlane.
	ControlPlaneOperator Component = hypershift.ControlPlaneOperator
	// HyperShiftOperator works from a HostedCluster.
	HyperShiftOperator Component = hypershift.HyperShiftOperator
)

// Secrets names those that the component asks about, and so needs RBAC for. The
// service says whether it may write them.
func (c Component) Secrets() []string {
	return slices.Clone(hypershift.OwnedSecrets[string(c)])
}

// Namespace returns the control plane namespace, where the Secrets are, of a
// HostedControlPlane or a HostedCluster.
func Namespace(hosted client.Object) string {
	if object.Kind(hosted) == "HostedCluster" {
		return hosted.GetNamespace() + "-" + strings.ReplaceAll(hosted.GetName(), ".", "-")
	}
	return hosted.GetNamespace()
}

// Facts is the objects that the decision is made from, typed or unstructured.
type Facts struct {
	Component Component
	// Hosted is the HostedControlPlane or HostedCluster that the component works from.
	Hosted client.Object
	// Name is the Secret that it means to write.
	Name string
	// Secret is that Secret as it is now, or nil if it does not exist.
	Secret client.Object
}

// Request turns the facts into a request. Of the Secret it takes the keys' names only.
func Request(facts Facts) (*verdictv1.DecideSecretRequest, error) {
	if object.Absent(facts.Hosted) {
		return nil, fault.BadInput("the facts have no HostedControlPlane or HostedCluster")
	}
	hosted, err := object.Read[hostedView](facts.Hosted)
	if err != nil {
		return nil, err
	}
	paused, err := isPaused(hosted.Spec.PausedUntil, time.Now())
	if err != nil {
		return nil, object.Blame(facts.Hosted, err)
	}
	request := &verdictv1.DecideSecretRequest{
		Labels:    contract.RequestLabels(facts.Hosted.GetLabels()),
		Component: string(facts.Component),
		Secret:    &verdictv1.Secret{Namespace: Namespace(facts.Hosted), Name: facts.Name},
		Cluster: &verdictv1.HostedCluster{
			Name:                 facts.Hosted.GetName(),
			InfraId:              hosted.Spec.InfraID,
			Platform:             hosted.Spec.Platform.Type,
			Deleting:             !hosted.Metadata.DeletionTimestamp.IsZero(),
			Paused:               paused,
			DisabledCapabilities: hosted.Spec.Capabilities.Disabled,
			Azure:                hosted.Spec.Platform.Azure.proto(),
		},
	}
	if !object.Absent(facts.Secret) {
		secret, err := object.Read[secretView](facts.Secret)
		if err != nil {
			return nil, err
		}
		keys := slices.AppendSeq(slices.Collect(maps.Keys(secret.Data)), maps.Keys(secret.StringData))
		request.Secret.Keys = slices.Compact(slices.Sorted(slices.Values(keys)))
	}
	return request, nil
}

// isPaused refuses a value that it cannot read, since whoever wrote it meant to pause.
func isPaused(until string, now time.Time) (bool, error) {
	if paused, err := strconv.ParseBool(until); err == nil || until == "" {
		return paused, nil
	}
	end, err := time.Parse(time.RFC3339, until)
	if err != nil {
		return false, fault.BadInput(
			"spec.pausedUntil: %q is neither true, false nor a time like 2026-01-01T03:30:00Z", until)
	}
	return now.Before(end), nil
}
