package compat

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// changed holds the fields that the examples' decisions write, across their kinds.
type changed struct {
	Metadata metav1.ObjectMeta
	Data     map[string][]byte
	Status   struct{ ReleaseImage, Version string }
}

// plan returns a line for each answer of one decision about its example, and the objects that would change.
func (c caller) plan(t *testing.T, decision string) (answers []string, objects []changed) {
	t.Helper()
	var report struct {
		Decisions []struct {
			Decision, Action, Reason string
			Subject                  struct{ Name string }
		}
		Objects []changed
	}
	c.run(t, &report, "plan", "-f", decision+".yaml", "--release-graph", "release-graph.json")
	for _, answer := range report.Decisions {
		if answer.Decision == decision {
			answers = append(answers, fmt.Sprintf("%s %s %s", answer.Subject.Name, answer.Action, answer.Reason))
		}
	}
	return answers, report.Objects
}

func (c caller) movesThePinnedClass(t *testing.T) {
	answers, objects := c.plan(t, "release")

	assert.Equal(t, []string{
		"default NONE CompletedRelease",
		"gpu APPLY PinResolved",
		"default-x7k2p NONE CompletedRelease",
		"gpu-m4t9c APPLY PinResolved",
	}, answers)
	require.Len(t, objects, 1)
	assert.Equal(t, "gpu", objects[0].Metadata.Name)
	assert.Equal(t, "4.21.7", objects[0].Status.Version)
	assert.Equal(t, "registry.example/release:4.21.7", objects[0].Status.ReleaseImage)
}

func (c caller) labelsTheReplacedNode(t *testing.T) {
	answers, objects := c.plan(t, "node")

	assert.Equal(t, []string{
		"alder APPLY ReplacePool",
		"birch NONE InPlacePool",
		"cedar WAIT MachineNotLinked",
	}, answers)
	require.Len(t, objects, 1)
	assert.Equal(t, "alder", objects[0].Metadata.Name)
	want := map[string]string{"hypershift.openshift.io/nodepool-globalps-enabled": "true"}
	assert.Equal(t, want, objects[0].Metadata.Labels)
}

func (c caller) asksForAReconcile(t *testing.T) {
	answers, objects := c.plan(t, "shoot")

	assert.Equal(t, []string{"fern APPLY ReconcileDue"}, answers)
	require.Len(t, objects, 1)
	assert.Equal(t, map[string]string{"gardener.cloud/operation": "reconcile"}, objects[0].Metadata.Annotations)
}

func (c caller) writesTheCredentials(t *testing.T) {
	answers, objects := c.plan(t, "secret")

	assert.Equal(t, []string{
		"azure-image-registry-credentials NONE CapabilityDisabled",
		"azure-ingress-credentials APPLY Owner",
		"cloud-network-config-controller-creds APPLY Owner",
	}, answers)
	require.Len(t, objects, 2)
	assert.Equal(t, "cloud-network-config-controller-creds", objects[1].Metadata.Name)
	assert.Equal(t, map[string][]byte{
		"azure_client_id":            []byte("00000000-0000-4000-8000-000000000004"),
		"azure_federated_token_file": []byte("/var/run/secrets/openshift/serviceaccount/token"),
		"azure_region":               []byte("westeurope"),
		"azure_resource_prefix":      []byte("juniper-juniper-4f2a"),
		"azure_resourcegroup":        []byte("juniper-rg"),
		"azure_subscription_id":      []byte("00000000-0000-4000-8000-00000000aaaa"),
		"azure_tenant_id":            []byte("00000000-0000-4000-8000-00000000bbbb"),
	}, objects[1].Data)
}
