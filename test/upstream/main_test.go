// Package upstream_test runs verdict beside Gardener's own code, on Gardener's own API server.
package upstream_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/gardener/gardener/pkg/client/kubernetes"
	gardenerenvtest "github.com/gardener/gardener/test/envtest"
	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/operator-verdict/verdict/test/internal/harness"
)

// zoneVariable names the time zone of a process that a test started. Any other runs in UTC.
const zoneVariable = "VERDICT_TEST_ZONE"

// garden is one cluster that serves as the garden and as every seed. Each test has its own namespaces and seed name.
var garden struct {
	*gardenerenvtest.GardenerTestEnvironment
	client client.Client
}

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	log.SetLogger(logr.Discard())
	time.Local, err = time.LoadLocation(os.Getenv(zoneVariable))
	if err != nil {
		return err
	}
	garden.GardenerTestEnvironment, err = newEnvironment()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, garden.Stop()) }()
	config, err := garden.Start()
	if err != nil {
		return err
	}
	scheme := runtime.NewScheme()
	err = errors.Join(kubernetes.AddGardenSchemeToScheme(scheme), kubernetes.AddSeedSchemeToScheme(scheme))
	if err != nil {
		return err
	}
	garden.client, err = client.New(config, client.Options{Scheme: scheme})
	if err != nil {
		return err
	}
	m.Run()
	return nil
}

func newEnvironment() (*gardenerenvtest.GardenerTestEnvironment, error) {
	folder, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/gardener/gardener").Output()
	if err != nil {
		return nil, fmt.Errorf("finding Gardener's module: %w", err)
	}
	crds := filepath.Join(strings.TrimSpace(string(folder)), "example", "seed-crds")
	kube := harness.APIServer(harness.Kubernetes)
	kube.CRDDirectoryPaths = []string{filepath.Join(crds, "10-crd-extensions.gardener.cloud_workers.yaml")}
	kube.ErrorIfCRDPathMissing = true
	// These plugins want Projects, CloudProfiles, Seeds and credentials. A Shoot's own validation stays on.
	lookups := []string{
		"DeletionConfirmation", "ExtensionValidator", "ResourceReferenceManager", "ShootDNS", "ShootMutator",
		"ShootQuotaValidator", "ShootTolerationRestriction", "ShootValidator",
	}
	return &gardenerenvtest.GardenerTestEnvironment{
		Environment:         kube,
		UseExistingGardener: new(false),
		GardenerAPIServer: &gardenerenvtest.GardenerAPIServer{Args: []string{
			"--disable-admission-plugins=" + strings.Join(lookups, ","),
			"--feature-gates=InPlaceNodeUpdates=true",
			"--log-level=error",
		}},
	}, nil
}
