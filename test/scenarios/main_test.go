// Package scenarios shows each incident fixed on real API servers, through a real
// `verdict serve`, with the operators bound to the roles in deploy/rbac and no others.
//
// The scenarios share the API servers. One that calls t.Parallel runs its operators in
// this process, on caches that see only its own objects. One that runs an operator as a
// process of its own would see everyone's, so it does not call t.Parallel.
package scenarios

import (
	"flag"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/operator-verdict/verdict/test/internal/harness"
)

// Each API server starts when a scenario first asks for it.
var (
	// managementServer is also the seed.
	managementServer = lazyServer(serverSpec{
		minor:      harness.Kubernetes,
		clusterAPI: "v1beta2",
		kinds:      []string{"HostedCluster", "HostedControlPlane", "Machine", "MachineSet", "Worker"},
	})
	// guestServer is also the garden, and the management cluster of the older Cluster API.
	guestServer = lazyServer(serverSpec{
		minor:      harness.Kubernetes,
		clusterAPI: "v1beta1",
		kinds:      []string{"OpenshiftEC2NodeClass", "EC2NodeClass", "NodeClaim", "Shoot", "Machine", "MachineSet"},
	})
	// unconvertedServer is a management cluster that serves a newer Cluster API than it stores.
	unconvertedServer = lazyServer(serverSpec{
		minor:       "1.29",
		clusterAPI:  "v1beta1",
		servesNewer: true,
		kinds:       []string{"Machine", "MachineSet"},
	})

	serverByMinor = map[string]func() (*apiServer, error){
		"1.25": lazyServer(serverSpec{minor: "1.25"}),
		"1.29": unconvertedServer,
		"1.34": managementServer,
	}
)

var (
	// scratch is a folder that lasts as long as the API servers.
	scratch string
	// stops has the function that ends each API server that was started.
	stops = make(chan func() error, 4)
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	// The scenarios mostly wait, so more can run than there are cores. A flag still wins.
	err := flag.Set("test.parallel", "8")
	if err == nil {
		scratch, err = os.MkdirTemp("", "verdict-scenarios")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	m.Run()

	close(stops)
	var stopping sync.WaitGroup
	for stop := range stops {
		stopping.Go(func() {
			if err := stop(); err != nil {
				fmt.Fprintln(os.Stderr, "stopping an API server:", err)
			}
		})
	}
	stopping.Wait()
	_ = os.RemoveAll(scratch)
}
