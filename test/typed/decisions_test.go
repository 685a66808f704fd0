package typed

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/node"
	"github.com/operator-verdict/verdict/clients/release"
	"github.com/operator-verdict/verdict/clients/secret"
	"github.com/operator-verdict/verdict/clients/shoot"
)

func TestNodeGetsItsLabelFromTypedMachines(t *testing.T) {
	for _, version := range []string{"v1beta1", "v1beta2"} {
		t.Run(version, func(t *testing.T) {
			plain, typed := read(t, "node-"+version+".yaml")
			patch := compare(t, plain, typed, func(conn grpc.ClientConnInterface, o objects) (clients.Change, error) {
				changes, err := node.Decide(t.Context(), conn, node.Facts{
					Namespace: "clusters-oak", Nodes: []client.Object{o["Node"]},
					Machines: []client.Object{o["Machine"]}, MachineSets: []client.Object{o["MachineSet"]},
				})
				require.Len(t, changes, 1)
				return changes[0], err
			})
			assert.JSONEq(t,
				`{"metadata": {"labels": {"hypershift.openshift.io/nodepool-globalps-enabled": "true"}}}`, patch)
		})
	}
}

func TestReleaseFollowsATypedControlPlane(t *testing.T) {
	plain, typed := read(t, "release.yaml", "OpenshiftEC2NodeClass")
	patch := compare(t, plain, typed, func(conn grpc.ClientConnInterface, o objects) (clients.Change, error) {
		facts := release.Facts{NodeClass: o["OpenshiftEC2NodeClass"], ControlPlane: o["HostedControlPlane"]}
		answer, err := release.Decide(t.Context(), conn, facts)
		return answer.Change, err
	})
	assert.JSONEq(t, `{"status": {"version": "4.21.5", "releaseImage": "registry.example/release:4.21.5"}}`, patch)
}

func TestShootGetsItsReconcileFromATypedWorker(t *testing.T) {
	plain, typed := read(t, "shoot.yaml")
	patch := compare(t, plain, typed, func(conn grpc.ClientConnInterface, o objects) (clients.Change, error) {
		key, err := shoot.WorkerKey(o["Shoot"])
		require.NoError(t, err)
		assert.Equal(t, "shoot--dev--fern/fern", key.String())
		return shoot.Decide(t.Context(), conn, shoot.Facts{Shoot: o["Shoot"], Worker: o["Worker"]})
	})
	assert.JSONEq(t, `{
		"metadata": {"annotations": {"gardener.cloud/operation": "reconcile"}},
		"status": {"inPlaceUpdates": {"pendingWorkerUpdates": {"manualInPlaceUpdate": null}}}}`, patch)
}

func TestSecretGetsItsKeysFromATypedCluster(t *testing.T) {
	for _, c := range []struct {
		file, kind string
		component  secret.Component
		key, part  string
	}{
		{
			"secret-self-managed.yaml",
			"HostedCluster",
			secret.HyperShiftOperator,
			"azure_client_id",
			"00000000-0000-4000-8000-000000000003",
		},
		{
			"secret-aro.yaml",
			"HostedControlPlane",
			secret.ControlPlaneOperator,
			"cloud.conf",
			`"aadMSIDataPlaneIdentityPath": "/mnt/certs/disk-identity"`,
		},
	} {
		t.Run(c.kind, func(t *testing.T) {
			plain, typed := read(t, c.file)
			patch := compare(t, plain, typed, func(conn grpc.ClientConnInterface, o objects) (clients.Change, error) {
				return secret.Decide(t.Context(), conn, secret.Facts{
					Component: c.component,
					Hosted:    o[c.kind],
					Name:      o["Secret"].GetName(),
					Secret:    o["Secret"],
				})
			})
			var written corev1.Secret
			require.NoError(t, json.Unmarshal([]byte(patch), &written))
			assert.Contains(t, string(written.Data[c.key]), c.part)
			assert.NotContains(t, written.Data, "proxy")
		})
	}
}
