package testcases

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// Tampering returns a connection whose answers are changed on their way back, as a
// faulty or newer service might.
func Tampering[Response any](conn grpc.ClientConnInterface, tamper func(Response)) grpc.ClientConnInterface {
	return tampering[Response]{conn, tamper}
}

type tampering[Response any] struct {
	grpc.ClientConnInterface
	tamper func(Response)
}

func (c tampering[Response]) Invoke(
	ctx context.Context, method string, args, reply any, opts ...grpc.CallOption,
) error {
	err := c.ClientConnInterface.Invoke(ctx, method, args, reply, opts...)
	if err == nil {
		c.tamper(reply.(Response))
	}
	return err
}

// Failing is a connection on which every call fails with Err.
type Failing struct {
	grpc.ClientConnInterface
	Err error
}

// Invoke implements grpc.ClientConnInterface.
func (f Failing) Invoke(context.Context, string, any, any, ...grpc.CallOption) error { return f.Err }

// Object reads one object from YAML.
func Object(t require.TestingT, text string) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(text), o))
	return o
}

// AssertHas checks that an object has all that some YAML has. A null is an absent field.
func AssertHas[T any](t *testing.T, o T, want string) {
	t.Helper()
	wantJSON, err := yaml.YAMLToJSON([]byte(want))
	require.NoError(t, err)
	got, err := json.Marshal(o)
	require.NoError(t, err)
	AssertContains(t, wantJSON, got)
}

// Path returns a path in the checkout.
func Path(name string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..", name)
}

// Read returns a file of the checkout.
func Read(t require.TestingT, name string) string {
	text, err := os.ReadFile(Path(name))
	require.NoError(t, err)
	return string(text)
}
