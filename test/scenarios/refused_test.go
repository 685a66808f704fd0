package scenarios

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/secret"
	"github.com/operator-verdict/verdict/test/internal/harness"
)

const immutable = "{immutable: true, stringData: {proxy: kept}}"

func TestWriteThatTheAPIServerRefusesHasAnEvent(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	s.azureControlPlane()
	s.create(s.management, "secret", s.namespace, diskSecret, immutable)

	s.runSecretOperator(s.connect(), secret.ControlPlaneOperator)

	event := s.awaitEvent("VerdictWriteFailed")
	assert.Equal(t, "Warning", event.Type)
	assert.Equal(t, diskSecret, event.Regarding.Name)
	assert.Contains(t, event.Note, "field is immutable")
}

func TestSecretWriterRecordsARefusedWriteOnItsHostedCluster(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	hosted := s.azureHostedCluster()
	s.create(s.management, "secret", s.namespace, ingressSecret, immutable)
	operator := s.user(s.management, "hypershift-operator")
	recorder, err := clients.NewEventRecorder(t.Context(), operator.config, scheme.Scheme, "hypershift-operator")
	require.NoError(t, err)
	writer := &secret.Writer{Conn: s.connect(), Component: secret.HyperShiftOperator, Events: recorder}

	_, err = writer.Write(t.Context(), s.client(operator), hosted.get())

	assert.True(t, apierrors.IsInvalid(err), err)
	event := s.awaitEvent("VerdictWriteFailed")
	assert.Equal(t, "HostedCluster", event.Regarding.Kind)
	assert.Contains(t, event.Note, ingressSecret)
}

func TestShootThatCannotBeWrittenHasAnEventWithoutTheDetails(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	shootIncident(s).happen()
	failing := &failingWrites{target: "fern", times: math.MaxInt64}

	s.runGardenlet(s.connect(), failing.wrap)

	assert.Equal(t, `The decision could not be written: the cause is "other", and the operator's log says more`,
		s.awaitEvent("VerdictWriteFailed").Note)
	s.awaitLog("The write failed.*the test fails this write")
}

func TestStatusThatTheCRDPrunesIsNotApplied(t *testing.T) {
	t.Parallel()
	own := ownServer(t, serverSpec{minor: harness.Kubernetes, kinds: []string{"HostedControlPlane"}})
	s := scenarioOn(t, own, own)
	crds, err := chooseCRDs(serverSpec{kinds: []string{"OpenshiftEC2NodeClass"}})
	require.NoError(t, err)
	for i := range crds[0].Spec.Versions {
		crds[0].Spec.Versions[i].Schema.OpenAPIV3Schema = &apiextensionsv1.JSONSchemaProps{
			Type:       "object",
			Properties: map[string]apiextensionsv1.JSONSchemaProps{"status": {Type: "object"}},
		}
	}
	_, err = envtest.InstallCRDs(s.guest.env.Config, envtest.CRDInstallOptions{CRDs: crds, MaxTime: harness.Patience})
	require.NoError(t, err)
	setVersions(s.controlPlane(), "4.21.5", "Completed 4.21.5")
	s.nodeClass("following")

	s.runKarpenterOperator(s.connect(), nil)

	assert.Contains(t, s.awaitEvent("VerdictWriteFailed").Note,
		"the API server did not keep status.conditions, status.releaseImage, status.version")
	assert.Empty(t, s.events("CompletedRelease"))
}
