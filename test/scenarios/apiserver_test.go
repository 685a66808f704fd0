package scenarios

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/operator-verdict/verdict/test/internal/harness"
)

// apiServer is a running API server. Its client is an administrator's.
type apiServer struct {
	client.WithWatch
	env      *envtest.Environment
	auditLog string
	// clusterAPI is the version in which it stores Machines and MachineSets.
	clusterAPI string
	// signing guards env.AddUser, which counts serial numbers without a lock.
	signing sync.Mutex
}

// serverSpec says what an API server is to serve.
type serverSpec struct {
	minor string
	// clusterAPI is the version in which it stores Machines and MachineSets.
	clusterAPI string
	// servesNewer serves the later versions of those two as well, with no conversion webhook.
	servesNewer bool
	kinds       []string
}

// lazyServer is shared by the scenarios, and lasts until all have ended.
func lazyServer(spec serverSpec) func() (*apiServer, error) {
	return sync.OnceValues(func() (*apiServer, error) {
		return startServer(spec, func(stop func() error) { stops <- stop })
	})
}

// ownServer is for a test that changes what is served. It lasts until that test ends.
func ownServer(t testing.TB, spec serverSpec) func() (*apiServer, error) {
	return sync.OnceValues(func() (*apiServer, error) {
		return startServer(spec, func(stop func() error) {
			t.Cleanup(func() { assert.NoError(t, stop()) })
		})
	})
}

func startServer(spec serverSpec, stopLater func(stop func() error)) (*apiServer, error) {
	crds, err := chooseCRDs(spec)
	if err != nil {
		return nil, err
	}
	s := &apiServer{
		env:        harness.APIServer(spec.minor),
		clusterAPI: spec.clusterAPI,
		auditLog:   filepath.Join(scratch, unique("audit")),
	}
	s.env.CRDInstallOptions = envtest.CRDInstallOptions{CRDs: crds, MaxTime: harness.Patience}
	s.env.ControlPlane.GetAPIServer().Configure().
		Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement"). // As on OpenShift.
		Set("audit-policy-file", harness.Path("test", "scenarios", "testdata", "audit.yaml")).
		Set("audit-log-path", s.auditLog).Set("audit-log-maxsize", "10000")
	config, err := s.env.Start()
	stopLater(s.env.Stop)
	if err != nil {
		return nil, fmt.Errorf("starting Kubernetes %s, which `make kube` fetches: %w", spec.minor, err)
	}
	s.WithWatch, err = client.NewWithWatch(config, client.Options{})
	return s, err
}

// install adds the CRDs of some kinds, and returns once they are served.
func (s *apiServer) install(t testing.TB, kinds ...string) {
	crds, err := chooseCRDs(serverSpec{clusterAPI: s.clusterAPI, kinds: kinds})
	require.NoError(t, err)
	_, err = envtest.InstallCRDs(s.env.Config, envtest.CRDInstallOptions{CRDs: crds, MaxTime: harness.Patience})
	require.NoError(t, err)
}

type crd = apiextensionsv1.CustomResourceDefinition

// chooseCRDs takes each kind's CRD from the folders of VERDICT_TEST_CRDS if it is there, and else from testdata.
func chooseCRDs(spec serverSpec) ([]*crd, error) {
	if len(spec.kinds) == 0 {
		return nil, nil
	}
	own := envtest.CRDInstallOptions{Paths: []string{"testdata/crds.yaml"}, ErrorIfPathMissing: true}
	if err := envtest.ReadCRDFiles(&own); err != nil {
		return nil, err
	}
	theirs := envtest.CRDInstallOptions{
		Paths:              filepath.SplitList(os.Getenv("VERDICT_TEST_CRDS")),
		ErrorIfPathMissing: true,
	}
	if err := envtest.ReadCRDFiles(&theirs); err != nil {
		return nil, fmt.Errorf("VERDICT_TEST_CRDS: %w", err)
	}
	if len(theirs.Paths) > 0 && len(theirs.CRDs) == 0 {
		return nil, fmt.Errorf("VERDICT_TEST_CRDS: no CRD in %v", theirs.Paths)
	}
	chosen := slices.DeleteFunc(own.CRDs, func(c *crd) bool { return !slices.Contains(spec.kinds, c.Spec.Names.Kind) })
	for i := range chosen {
		if j := slices.IndexFunc(theirs.CRDs, func(c *crd) bool { return c.Name == chosen[i].Name }); j >= 0 {
			chosen[i] = theirs.CRDs[j]
		}
		if chosen[i].Spec.Group == "cluster.x-k8s.io" {
			setVersion(chosen[i], spec)
		}
	}
	return chosen, nil
}

// setVersion chooses the versions in which a CRD of Cluster API is stored and served.
func setVersion(c *crd, spec serverSpec) {
	for i := range c.Spec.Versions {
		v := &c.Spec.Versions[i]
		v.Served = v.Name <= spec.clusterAPI || spec.servesNewer
		v.Storage = v.Name == spec.clusterAPI
	}
}
