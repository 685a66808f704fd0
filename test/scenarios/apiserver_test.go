package scenarios

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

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

func lazyServer(minor, clusterAPI string, kinds ...string) func() (*apiServer, error) {
	return sync.OnceValues(func() (*apiServer, error) {
		crds, err := chooseCRDs(kinds, clusterAPI)
		if err != nil {
			return nil, err
		}
		s := &apiServer{env: harness.APIServer(minor), clusterAPI: clusterAPI, auditLog: filepath.Join(scratch, minor+clusterAPI+".audit")}
		s.env.CRDInstallOptions = envtest.CRDInstallOptions{CRDs: crds, MaxTime: harness.Patience}
		s.env.ControlPlane.GetAPIServer().Configure().
			Set("audit-policy-file", harness.Path("test", "scenarios", "testdata", "audit.yaml")).
			Set("audit-log-path", s.auditLog).Set("audit-log-maxsize", "10000")
		config, err := s.env.Start()
		stops <- s.env.Stop
		if err != nil {
			return nil, fmt.Errorf("starting Kubernetes %s, which `make kube` fetches: %w", minor, err)
		}
		s.WithWatch, err = client.NewWithWatch(config, client.Options{})
		return s, err
	})
}

type crd = apiextensionsv1.CustomResourceDefinition

// chooseCRDs takes each kind's CRD from the folders of VERDICT_TEST_CRDS if it is there, and else from testdata.
func chooseCRDs(kinds []string, clusterAPI string) ([]*crd, error) {
	if len(kinds) == 0 {
		return nil, nil
	}
	own := envtest.CRDInstallOptions{Paths: []string{"testdata/crds.yaml"}, ErrorIfPathMissing: true}
	if err := envtest.ReadCRDFiles(&own); err != nil {
		return nil, err
	}
	theirs := envtest.CRDInstallOptions{Paths: filepath.SplitList(os.Getenv("VERDICT_TEST_CRDS")), ErrorIfPathMissing: true}
	if err := envtest.ReadCRDFiles(&theirs); err != nil {
		return nil, fmt.Errorf("VERDICT_TEST_CRDS: %w", err)
	}
	if len(theirs.Paths) > 0 && len(theirs.CRDs) == 0 {
		return nil, fmt.Errorf("VERDICT_TEST_CRDS: no CRD in %v", theirs.Paths)
	}
	chosen := slices.DeleteFunc(own.CRDs, func(c *crd) bool { return !slices.Contains(kinds, c.Spec.Names.Kind) })
	for i := range chosen {
		if j := slices.IndexFunc(theirs.CRDs, func(c *crd) bool { return c.Name == chosen[i].Name }); j >= 0 {
			chosen[i] = theirs.CRDs[j]
		}
		if chosen[i].Spec.Group == "cluster.x-k8s.io" {
			endAt(chosen[i], clusterAPI)
		}
	}
	return chosen, nil
}

// endAt makes a CRD look as it did when a version was its newest.
func endAt(c *crd, version string) {
	for i := range c.Spec.Versions {
		v := &c.Spec.Versions[i]
		v.Served, v.Storage = v.Name <= version, v.Name == version
	}
}
