package harness

import (
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// Kubernetes is the minor version that tests use unless they are about versions.
const Kubernetes = "1.34"

// APIServer returns a real etcd and kube-apiserver of a minor version that `make kube`
// fetched, ready to be configured further and started.
func APIServer(minor string) *envtest.Environment {
	bin := Path("bin", "kube", minor, "bin")
	env := &envtest.Environment{
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: 2 * time.Minute,
		ControlPlaneStopTimeout:  Patience,
	}
	env.ControlPlane.Etcd = &envtest.Etcd{Path: bin + "/etcd"}
	env.ControlPlane.GetAPIServer().Path = bin + "/kube-apiserver"
	// Left alone, it looks for the machine's own address and writes that into Endpoints.
	env.ControlPlane.GetAPIServer().Configure().
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none")
	return env
}
