package scenarios

import (
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/operator-verdict/verdict/clients/node"
	"github.com/operator-verdict/verdict/clients/release"
	"github.com/operator-verdict/verdict/clients/secret"
	"github.com/operator-verdict/verdict/clients/shoot"
	"github.com/operator-verdict/verdict/test/internal/harness"
)

func TestReconcilersStartBeforeTheirAPIsAreServed(t *testing.T) {
	t.Parallel()
	bare := ownServer(t, serverSpec{minor: harness.Kubernetes, clusterAPI: "v1beta2"})
	s := scenarioOn(t, bare, bare)
	conn := s.connect("--policy", s.writePolicy("", `overrides:
  - name: canary
    selector: {matchLabels: {stage: canary}}
    node: {labels: {example.com/mirror: near}}`))
	s.runConfigOperator(conn, never)
	s.runGardenlet(conn, nil)
	s.runKarpenterOperator(conn, nil)
	s.runSecretOperator(conn, secret.ControlPlaneOperator)
	for decision := range incidents {
		s.awaitLog(`"Waiting for an API" decision=` + decision)
	}

	s.management.install(t, "Machine", "MachineSet", "Shoot", "Worker")
	nodes := nodeIncident(s)
	for _, i := range []incident{nodes, shootIncident(s)} {
		i.happen()
		i.awaitFix()
	}

	s.management.install(t, "HostedControlPlane", "OpenshiftEC2NodeClass")
	secrets := secretIncident(s)
	controlPlane := secrets.labelled
	for _, i := range []incident{secrets, releaseIncidentOf(s, controlPlane)} {
		i.happen()
		i.awaitFix()
	}

	// The node reconciler has worked without control planes so far, and must now watch them too.
	controlPlane.patch("metadata: {labels: {stage: canary}}")
	nodes.labelled.await(field{"metadata", "labels", "example.com/mirror"}, "near")
}

func TestOperateFollowsALateControlPlaneWithRightsInOneNamespace(t *testing.T) {
	t.Parallel()
	bare := ownServer(t, serverSpec{minor: harness.Kubernetes, clusterAPI: "v1beta2"})
	s := scenarioOn(t, bare, bare)
	s.management.install(t, "Machine", "MachineSet")
	policy := s.writePolicy("", `overrides:
  - name: canary
    selector: {matchLabels: {stage: canary}}
    node: {labels: {example.com/mirror: near}}`)
	management := s.user(s.management, "config-operator-management")
	clusters := s.clusterFlags(management, s.user(s.guest, "config-operator-guest"))
	s.operate(verdict("operate", clusters, "--only=node", "--apply=node", "--leader-elect=false", "--policy", policy))
	nodes := nodeIncident(s)
	nodes.happen()
	nodes.awaitFix()

	s.management.install(t, "HostedControlPlane")
	secretIncident(s).labelled.patch("metadata: {labels: {stage: canary}}")
	nodes.labelled.await(field{"metadata", "labels", "example.com/mirror"}, "near")
}

func TestReconcilersTakeTheOperatorsControllerOptions(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	conn := s.connect()
	mgr := s.manager(s.user(s.management, "read-only"))
	guest := s.addCluster(mgr, s.user(s.guest, "read-only"))
	workers := func(n int) *controller.Options { return &controller.Options{MaxConcurrentReconciles: n} }

	nodes := node.Reconciler{Conn: conn, Management: mgr, Guest: guest, Namespace: s.namespace, Options: workers(5)}
	require.NoError(t, nodes.SetupWithManager(mgr))
	classes := release.Reconciler{Conn: conn, Management: mgr, Guest: guest, Namespace: s.namespace}
	classes.Options = workers(6)
	require.NoError(t, classes.SetupWithManager(mgr))
	secrets := secret.Reconciler{Conn: conn, Management: mgr, Component: secret.HyperShiftOperator, Options: workers(7)}
	require.NoError(t, secrets.SetupWithManager(mgr))
	gardenlet := shoot.Gardenlet{Conn: conn, SeedName: "eu-1", Options: *workers(8)}
	require.NoError(t, gardenlet.AddToManager(mgr, guest, mgr))
	s.start(mgr)

	for decision, count := range map[string]string{"node": "5", "release": "6", "secret": "7", "shoot": "8"} {
		s.awaitLog(`"Starting workers" controller=verdict-` + decision + ` "worker count"=` + count)
	}
}
