package release_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/release"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
)

// oldClass is an operator's type from before a class's status had a version.
type oldClass struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		ReleaseImage string             `json:"releaseImage,omitempty"`
		Conditions   []metav1.Condition `json:"conditions,omitempty"`
	} `json:"status"`
}

func (c *oldClass) DeepCopyObject() runtime.Object {
	copied := *c
	copied.ObjectMeta = *c.DeepCopy()
	copied.Status.Conditions = append([]metav1.Condition(nil), c.Status.Conditions...)
	return &copied
}

func TestAReleaseThatTheOperatorsTypeCannotHoldIsAFailedWrite(t *testing.T) {
	scheme := runtime.NewScheme()
	kind := schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "OpenshiftEC2NodeClass"}
	scheme.AddKnownTypeWithName(kind, &oldClass{})
	class := &oldClass{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
	guest := fake.NewClientBuilder().WithScheme(scheme).WithObjects(class).WithStatusSubresource(class).Build()
	recorder := events.NewFakeRecorder(10)
	karpenter := &release.Karpenter{Conn: engine, Guest: guest, Events: recorder}
	build := func(*verdictv1.Release) error { return nil }

	for range 3 {
		require.NoError(t, guest.Get(t.Context(), client.ObjectKeyFromObject(class), class))
		_, err := karpenter.Reconcile(t.Context(), asked(t, "4.20.9"), class, build)
		require.ErrorIs(t, err, clients.ErrDropped)
	}

	assert.Equal(t, "r:4.20.9", class.Status.ReleaseImage, "what the type can hold is stored")
	require.Len(t, recorder.Events, 1)
	assert.Equal(t, "Warning VerdictWriteFailed The decision could not be written: "+
		"writing oldClass default: the Go type *release_test.oldClass has no status.version", <-recorder.Events)
}
