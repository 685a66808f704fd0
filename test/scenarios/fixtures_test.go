package scenarios

import (
	"fmt"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	syncerKey = "hypershift.openshift.io/nodepool-globalps-enabled"
	inPlace   = `metadata: {annotations: {hypershift.openshift.io/nodePoolCurrentConfigVersion: ""}}`
	// hostedClusterKey is the annotation that names the HostedCluster which an object belongs to.
	hostedClusterKey = "hypershift.openshift.io/cluster"
	// updatedHash is that of either pool of the Shoot, under the rotation that rotatingShoot starts.
	updatedHash = "375725184af34045"
)

var (
	generation     = field{"metadata", "generation"}
	syncerLabel    = field{"metadata", "labels", syncerKey}
	releaseImage   = field{"status", "releaseImage"}
	operation      = field{"metadata", "annotations", "gardener.cloud/operation"}
	inPlaceUpdates = field{"status", "inPlaceUpdates"}
	cloudConf      = field{"data", "cloud.conf"}
)

func (s *scenario) node(name string, overlays ...string) object {
	return s.create(s.guest, "node", "", s.name(name), overlays...)
}

func (s *scenario) machineSet(namespace, pool string, overlays ...string) object {
	return s.create(s.management, "machine-set", namespace, pool,
		append(overlays, s.clusterAPIVersion(), "spec: {selector: {matchLabels: {pool: "+pool+"}}}")...)
}

func (s *scenario) machine(namespace, pool, name string) object {
	labels := "metadata: {labels: {pool: " + pool + "}}"
	return s.create(s.management, "machine", namespace, name, s.clusterAPIVersion(), labels)
}

func (s *scenario) clusterAPIVersion() string {
	return "apiVersion: cluster.x-k8s.io/" + s.management.clusterAPI
}

func link(machine, node object) { machine.patch("status: {nodeRef: {name: %s}}", node.name()) }

func (s *scenario) controlPlane(overlays ...string) object {
	return s.create(s.management, "control-plane", s.namespace, "oak", overlays...)
}

func (s *scenario) nodeClass(name string, overlays ...string) object {
	return s.create(s.guest, "node-class", "", s.name(name), overlays...)
}

func imageOf(version string) string { return "registry.example/release:" + version }

// setVersions writes a control plane's status. Its history is newest first, in entries like "Partial 4.22.1".
func setVersions(controlPlane object, desired string, history ...string) {
	var entries []string
	for i, entry := range history {
		state, version, _ := strings.Cut(entry, " ")
		started := time.Now().UTC().Add(-time.Duration(1+i) * time.Minute).Format(`"` + time.RFC3339 + `"`)
		completed := "null"
		if state == "Completed" {
			completed = started
		}
		const entry = "{state: %s, version: %s, image: %q, startedTime: %s, completionTime: %s, verified: true}"
		entries = append(entries, fmt.Sprintf(entry,
			state, version, imageOf(version), started, completed))
	}
	versions := fmt.Sprintf(
		"{desired: {version: %s, image: %q}, history: [%s], observedGeneration: 1, availableUpdates: null}",
		desired, imageOf(desired), strings.Join(entries, ", "))
	// A merge patch would drop the nulls, which the real CRD requires.
	s := controlPlane.s
	status := fmt.Sprintf("{ready: true, initialized: true, versionStatus: %s, controlPlaneVersion: %[1]s}", versions)
	patch := client.RawPatch(types.JSONPatchType, s.toJSON("[{op: add, path: /status, value: "+status+"}]"))
	require.NoError(s, controlPlane.in.Status().Patch(s.Context(), controlPlane.created.DeepCopy(), patch))
}

// rotatingShoot is settled, and its CA rotation waits for a manual update of the pool cpu.
func (s *scenario) rotatingShoot(name string) (shoot, worker object) {
	worker = s.create(s.seed, "worker", s.namespace, name)
	worker.patch("status: {inPlaceUpdates: {workerPoolToHashMap: {cpu: outdated, gpu: outdated}}}")
	shoot = s.create(s.garden, "shoot", s.id, name)
	shoot.patch(`status:
  technicalID: %s
  observedGeneration: 1
  lastOperation: {state: Succeeded}
  inPlaceUpdates: {pendingWorkerUpdates: {manualInPlaceUpdate: [cpu]}}
  credentials: {rotation: {certificateAuthorities: {phase: Preparing, lastInitiationTime: "2026-01-01T03:30:00Z"}}}`,
		s.namespace)
	return shoot, worker
}

func finishPool(worker object, pool string) {
	worker.patch("status: {inPlaceUpdates: {workerPoolToHashMap: {%s: %s}}}", pool, updatedHash)
}

func (s *scenario) azureControlPlane() object { return s.controlPlane(s.fixture("azure")) }

func (s *scenario) azureHostedCluster() object {
	return s.create(s.management, "hosted-cluster", s.id, "oak", s.fixture("azure"))
}

// secret is a handle on a Secret in the control plane namespace that an operator is to create.
func (s *scenario) secret(name string) object {
	return object{s, s.management, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"namespace": s.namespace, "name": name},
	}}}
}
