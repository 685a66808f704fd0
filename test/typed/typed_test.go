// Package typed shows that the Go types of HyperShift, Gardener and Cluster API give
// the same requests and patches as unstructured objects. It is a module of its own,
// since those types raise k8s.io above the version that the clients promise.
//
// No available version has the v1 OpenshiftEC2NodeClass, a HostedControlPlane's
// status.controlPlaneVersion or a Shoot's systemReserved. NodeClaims are Karpenter's.
package typed

import (
	"bytes"
	"context"
	"os"
	"slices"
	"testing"

	gardenercore "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	gardenerextensions "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	hypershift "github.com/openshift/hypershift/api/hypershift/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1" //nolint:staticcheck // Operators still use it.
	clusterv1beta2 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/policy"
)

// objects has a file's objects by kind.
type objects map[string]client.Object

// read returns the objects of a file in both forms. Those of the untyped kinds are unstructured in both.
func read(t *testing.T, file string, untyped ...string) (plain, typed objects) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, hypershift.AddToScheme,
		gardenercore.AddToScheme, gardenerextensions.AddToScheme,
		clusterv1beta1.AddToScheme, clusterv1beta2.AddToScheme)
	require.NoError(t, builder.AddToScheme(scheme))
	text, err := os.ReadFile("testdata/" + file)
	require.NoError(t, err)

	plain = objects{}
	typed = objects{}
	for document := range bytes.SplitSeq(text, []byte("\n---\n")) {
		u := &unstructured.Unstructured{}
		require.NoError(t, yaml.Unmarshal(document, u))
		plain[u.GetKind()] = u
		typed[u.GetKind()] = u.DeepCopy()
		if slices.Contains(untyped, u.GetKind()) {
			continue
		}
		o, err := scheme.New(u.GroupVersionKind())
		require.NoError(t, err)
		require.NoError(t, yaml.UnmarshalStrict(document, o), "the type must have every field of the file")
		o.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{}) // As a typed client returns it.
		typed[u.GetKind()] = o.(client.Object)
	}
	return plain, typed
}

// recorder is the engine, and keeps the requests as JSON.
type recorder struct {
	*policy.Engine
	requests []string
}

func (r *recorder) Invoke(ctx context.Context, method string, args, reply any, options ...grpc.CallOption) error {
	r.requests = append(r.requests, protojson.Format(args.(proto.Message)))
	return r.Engine.Invoke(ctx, method, args, reply, options...)
}

// compare decides on both forms, and returns the patch once it has seen both to give the same request and patch.
func compare(
	t *testing.T, plain, typed objects, decide func(grpc.ClientConnInterface, objects) (clients.Change, error),
) (patch string) {
	conn := &recorder{Engine: policy.NewEngine(policy.Default())}
	var patches []string
	for _, form := range []objects{plain, typed} {
		change, err := decide(conn, form)
		require.NoError(t, err)
		require.NotNil(t, change.After, change.Decision.GetMessage())
		require.IsType(t, change.Before, change.After)
		data, err := client.MergeFrom(change.Before).Data(change.After)
		require.NoError(t, err)
		patches = append(patches, string(data))
	}
	require.Len(t, conn.requests, 2)
	assert.JSONEq(t, conn.requests[0], conn.requests[1])
	assert.JSONEq(t, patches[0], patches[1])
	return patches[1]
}
