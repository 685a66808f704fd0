package scenarios

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operator-verdict/verdict/clients/secret"
)

const (
	diskSecret    = "azure-disk-csi-config"
	fileSecret    = "azure-file-csi-config"
	ingressSecret = "azure-ingress-credentials"
)

func valueOf(secret object, key string) string {
	value, err := base64.StdEncoding.DecodeString(secret.read(field{"data", key}))
	if err != nil {
		return absent
	}
	return string(value)
}

func awaitValue(secret object, key, part string) {
	secret.s.Helper()
	secret.s.await(part+" in "+secret.name(), func() bool { return strings.Contains(valueOf(secret, key), part) })
}

func TestSecretKeepsCloudConfWhileBothOperatorsRun(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	hosted := s.azureHostedCluster()
	controlPlane := s.azureControlPlane()
	disk := s.create(s.management, "secret", s.namespace, diskSecret, `stringData: {cloud.conf: "{}", proxy: kept}`)
	ingress := s.create(s.management, "secret", s.namespace, ingressSecret, "stringData: {proxy: kept}")
	configs := disk.history(cloudConf)
	conn := s.connect()
	s.runSecretOperator(conn, secret.HyperShiftOperator)
	s.runSecretOperator(conn, secret.ControlPlaneOperator)

	for _, tenant := range []string{"first-tenant", "second-tenant"} {
		hosted.patch("spec: {platform: {azure: {tenantID: %s}}}", tenant)
		controlPlane.patch("spec: {platform: {azure: {tenantID: %s}}}", tenant)
		awaitValue(disk, "cloud.conf", tenant)
		awaitValue(ingress, "azure_tenant_id", tenant)

		// The incident: the hypershift-operator means to write the CSI driver's Secret too, and has the right to.
		change, err := secret.Decide(t.Context(), conn, secret.Facts{
			Component: secret.HyperShiftOperator,
			Hosted:    hosted.get(),
			Name:      diskSecret,
			Secret:    disk.get(),
		})
		require.NoError(t, err)
		require.NoError(t, change.Write(t.Context(), s.management))
		assert.Equal(t, "NotOwner", change.Decision.GetReason())

		conn.settle(hosted, ingressSecret)
		conn.settle(controlPlane, diskSecret)
	}

	require.NotContains(t, configs(), absent)
	assert.Len(t, configs(), 3, "the one that was there, and one for each tenant")
	assert.Equal(t, "kept", valueOf(disk, "proxy"))
	assert.Equal(t, "kept", valueOf(ingress, "proxy"))
	assert.ElementsMatch(t, []string{
		"patch secrets/azure-disk-csi-config", "patch secrets/azure-disk-csi-config",
		"patch secrets/azure-ingress-credentials", "patch secrets/azure-ingress-credentials",
		"create secrets/azure-file-csi-config", "patch secrets/azure-file-csi-config",
		"create secrets/azure-image-registry-credentials", "patch secrets/azure-image-registry-credentials",
		"create secrets/cloud-network-config-controller-creds", "patch secrets/cloud-network-config-controller-creds",
	}, s.writes(), "one write for each Secret and tenant, and then they stop")
}

func TestSecretIsRepairedThroughAWatchOnItsName(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	controlPlane := s.azureControlPlane()
	disk := s.secret(diskSecret)
	conn := s.connect()
	s.runSecretOperator(conn, secret.ControlPlaneOperator)
	awaitValue(disk, "cloud.conf", "first-tenant")
	conn.settle(controlPlane, diskSecret)

	disk.patch("data: {cloud.conf: null}")
	awaitValue(disk, "cloud.conf", "first-tenant")
	require.NoError(t, s.management.Delete(t.Context(), disk.get()))
	awaitValue(disk, "cloud.conf", "first-tenant")

	assert.Empty(t, s.requests(func(r request) bool {
		return r.ObjectRef.Resource == "secrets" && (r.ObjectRef.Namespace != s.namespace || r.ObjectRef.Name == "")
	}), "every request for Secrets names one, in the namespace served")
}

func TestSecretOfANamespaceThatIsNotServedIsNotRead(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	s.create(s.management, "hosted-cluster", s.id, "elm", s.fixture("azure"))
	hosted := s.azureHostedCluster()
	conn := s.connect()
	s.runSecretOperator(conn, secret.HyperShiftOperator)

	awaitValue(s.secret(ingressSecret), "azure_region", "westeurope")
	conn.settle(hosted, ingressSecret)
	assert.Empty(t, s.requests(func(r request) bool { return r.ObjectRef.Namespace == s.name("elm") }))
}

func TestSecretThatIsCreatedHasAnEventOfItsOwn(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	s.azureControlPlane()
	s.runSecretOperator(s.connect(), secret.ControlPlaneOperator)

	s.await("two Events", func() bool { return len(s.events("Owner")) >= 2 })

	var subjects []string
	for _, event := range s.events("Owner") {
		subject, _, _ := strings.Cut(event.Note, ":")
		subjects = append(subjects, event.Regarding.Kind+" "+subject)
	}
	assert.ElementsMatch(t, []string{
		"HostedControlPlane Secret/azure-disk-csi-config", "HostedControlPlane Secret/azure-file-csi-config",
	}, subjects)
}

func TestSecretLosesAnOwnKeyThatHasNoValueAnyMore(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	hosted := s.azureHostedCluster()
	ingress := s.secret(ingressSecret)
	s.runSecretOperator(s.connect(), secret.HyperShiftOperator)
	awaitValue(ingress, "azure_client_id", "00000000-0000-4000-8000-000000000003")

	hosted.patch(`spec: {platform: {azure: {azureAuthenticationConfig: ` +
		`{workloadIdentities: {ingress: {clientID: ""}}}}}}`)

	ingress.await(field{"data", "azure_client_id"}, absent)
	assert.Equal(t, "westeurope", valueOf(ingress, "azure_region"))
}
