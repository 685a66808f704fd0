package scenarios

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"path"
	"sync/atomic"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// standInForGardener does what Gardener's API server does with a request for a
// reconcile: in the same write, it strips the annotation and raises the generation.
func (s *scenario) standInForGardener(shoot object) {
	server := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(takeReconcileRequest)})
	s.Cleanup(server.Close)
	configuration := &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: s.id},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name: "gardener.verdict.test",
			ClientConfig: registrationv1.WebhookClientConfig{
				URL:      &server.URL,
				CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Update},
				Rule: registrationv1.Rule{
					APIGroups:   []string{"core.gardener.cloud"},
					APIVersions: []string{"*"},
					Resources:   []string{"shoots"},
				},
			}},
			ObjectSelector:          &metav1.LabelSelector{MatchLabels: map[string]string{scenarioLabel: s.id}},
			SideEffects:             new(registrationv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		}},
	}
	require.NoError(s, s.garden.Create(s.Context(), configuration))
	s.Cleanup(func() { assert.NoError(s, s.garden.Delete(context.Background(), configuration)) })

	s.await("the stand-in to be called", func() bool {
		probe := shoot.get()
		require.NoError(s, unstructured.SetNestedField(probe.Object, "reconcile", operation...))
		require.NoError(s, s.garden.Update(s.Context(), probe, client.DryRunAll))
		return operation.of(probe) == absent
	})
}

func takeReconcileRequest(_ context.Context, request admission.Request) admission.Response {
	shoot := &unstructured.Unstructured{}
	if err := json.Unmarshal(request.Object.Raw, shoot); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if operation.of(shoot) != "reconcile" {
		return admission.Allowed("")
	}
	unstructured.RemoveNestedField(shoot.Object, operation...)
	// Only a change to its spec raises a custom resource's generation.
	shoot.Object["spec"].(map[string]any)["reconcileAfterGeneration"] = shoot.GetGeneration()
	changed, err := json.Marshal(shoot)
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	return admission.PatchResponseFromRaw(request.Object.Raw, changed)
}

// failingWrites fails the first patches whose path ends in target.
type failingWrites struct {
	target string
	times  int64

	next   http.RoundTripper
	failed atomic.Int64
}

func (f *failingWrites) wrap(next http.RoundTripper) http.RoundTripper {
	f.next = next
	return f
}

func (f *failingWrites) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method == http.MethodPatch && path.Base(r.URL.Path) == f.target && f.failed.Load() < f.times {
		f.failed.Add(1)
		return nil, errors.New("the test fails this write")
	}
	return f.next.RoundTrip(r)
}
