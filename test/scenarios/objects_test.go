package scenarios

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// scenarioLabel is on every object that a scenario creates.
const scenarioLabel = "scenario"

// object is a handle on a stored object, through which a test plays everyone but the operator.
type object struct {
	s  *scenario
	in *apiServer
	// created is the object as it was when the test created it.
	created *unstructured.Unstructured
}

// field is the path of a field in an object.
type field []string

func (f field) of(o *unstructured.Unstructured) string {
	value, found, _ := unstructured.NestedFieldNoCopy(o.Object, f...)
	if !found {
		return absent
	}
	return fmt.Sprint(value)
}

const absent = "(absent)"

func (s *scenario) fixture(name string) string {
	text, err := os.ReadFile("testdata/objects/" + name + ".yaml")
	require.NoError(s, err)
	return string(text)
}

func (s *scenario) toJSON(text string) []byte {
	data, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(s, err, text)
	return data
}

// load returns a file of testdata/objects with some YAML merged over it.
func (s *scenario) load(fixture, namespace, name string, overlays ...string) *unstructured.Unstructured {
	data := s.toJSON(s.fixture(fixture))
	metadata := fmt.Sprintf("metadata: {namespace: %q, name: %s, labels: {%s: %s}}",
		namespace, name, scenarioLabel, s.id)
	for _, overlay := range append(overlays, metadata) {
		var err error
		data, err = jsonpatch.MergePatch(data, s.toJSON(overlay))
		require.NoError(s, err)
	}
	o := &unstructured.Unstructured{}
	require.NoError(s, json.Unmarshal(data, o))
	return o
}

// create stores what load returns, until the test ends.
func (s *scenario) create(in *apiServer, fixture, namespace, name string, overlays ...string) object {
	o := s.load(fixture, namespace, name, overlays...)
	require.NoError(s, in.Create(s.Context(), o))
	s.Cleanup(func() { assert.NoError(s, client.IgnoreNotFound(in.Delete(context.Background(), o))) })
	return object{s, in, o}
}

func (o object) name() string { return o.created.GetName() }

// get returns the object as it is stored now, or an empty one if there is none.
func (o object) get() *unstructured.Unstructured {
	stored := &unstructured.Unstructured{}
	stored.SetGroupVersionKind(o.created.GroupVersionKind())
	require.NoError(o.s, client.IgnoreNotFound(o.in.Get(o.s.Context(), client.ObjectKeyFromObject(o.created), stored)))
	return stored
}

func (o object) read(f field) string { return f.of(o.get()) }

func (o object) await(f field, want string) {
	o.s.Helper()
	what := fmt.Sprintf("%s of %s to be %s", strings.Join(f, "."), o.name(), want)
	o.s.await(what, func() bool { return o.read(f) == want })
}

// patch merges YAML into the object, or into its status subresource if the YAML starts so.
func (o object) patch(format string, args ...any) {
	o.s.Helper()
	patch := client.RawPatch(types.MergePatchType, o.s.toJSON(fmt.Sprintf(format, args...)))
	if strings.HasPrefix(format, "status:") {
		require.NoError(o.s, o.in.Status().Patch(o.s.Context(), o.created.DeepCopy(), patch))
	} else {
		require.NoError(o.s, o.in.Patch(o.s.Context(), o.created.DeepCopy(), patch))
	}
}

// history starts to watch. Its result returns every value that a field has had from
// then until it is called, at any resourceVersion, without repeats.
func (o object) history(f field) func() []string {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(o.created.GroupVersionKind())
	namespace := client.InNamespace(o.created.GetNamespace())
	name := client.MatchingFields{"metadata.name": o.name()}
	require.NoError(o.s, o.in.List(o.s.Context(), list, namespace, name))
	require.Len(o.s, list.Items, 1)
	seen := &list.Items[0]
	// The timeout closes the channel, so that a missing event fails the test instead of hanging it.
	watcher, err := o.in.Watch(o.s.Context(), list, namespace, name,
		&client.ListOptions{
			Raw: &metav1.ListOptions{ResourceVersion: list.GetResourceVersion(), TimeoutSeconds: new(int64(300))},
		})
	require.NoError(o.s, err)
	o.s.Cleanup(watcher.Stop)
	values := []string{f.of(seen)}
	return func() []string {
		for last := o.get().GetResourceVersion(); seen.GetResourceVersion() != last; {
			event := <-watcher.ResultChan()
			require.Equal(o.s, watch.Modified, event.Type, "watching %s: %v", o.name(), event.Object)
			seen = event.Object.(*unstructured.Unstructured)
			values = slices.Compact(append(values, f.of(seen)))
		}
		return values
	}
}
