package scenarios

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/sidecar"
	"github.com/operator-verdict/verdict/test/internal/harness"
)

var (
	nativeLayout = []string{
		"init prober", "init migrate", "native cloud-token-minter", "native apiserver-token-minter", "app",
	}
	ordinaryLayout = []string{"init prober", "init migrate", "app", "cloud-token-minter", "apiserver-token-minter"}
)

func isUnavailable(c call) bool { return errors.Is(c.err, clients.ErrUnavailable) }

func TestComponentThatStartsBeforeTheAPIServerGetsNoNativeSidecar(t *testing.T) {
	t.Parallel()
	s := scenarioAt(t, "1.34")
	c := s.components(s.connect(), s.controlPlane())
	assert.Equal(t, nativeLayout, layout(c.render("ledger")))

	c.component.AfterAPIServer = false

	assert.Equal(t, ordinaryLayout, layout(c.render("control-plane-operator")))
}

func TestComponentOnAROGetsNoCloudMinter(t *testing.T) {
	t.Parallel()
	s := scenarioAt(t, "1.34")
	service := s.serve()
	selfManaged := s.components(s.dial(service.Addr), s.azureControlPlane())
	aro := s.components(s.dial(service.Addr),
		s.create(s.management, "control-plane", s.id, "aro", s.fixture("azure"), s.fixture("aro")))

	assert.Equal(t, nativeLayout, layout(selfManaged.render("ledger")))
	before := aro.render("billing")
	assert.Equal(t, []string{"init prober", "init migrate", "native apiserver-token-minter", "app"}, layout(before))

	service.Kill()
	assert.Equal(t, before, aro.render("billing"), "the minter that it never had is not missed in an outage")
}

func TestComponentIsRenderedTheSameInAnOutage(t *testing.T) {
	t.Parallel()
	for name, want := range map[string][]string{"native": nativeLayout, "ordinary": ordinaryLayout} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := scenarioAt(t, "1.34")
			service := s.serve()
			conn := s.dial(service.Addr)
			c := s.components(conn, s.controlPlane())
			c.component.AfterAPIServer = name == "native"
			before := c.render("ledger")
			require.Equal(t, want, layout(before))
			require.Equal(t, "cloud-token,apiserver-token,tmp-dir", before.Spec.Template.Annotations[localVolumesKey])

			service.Kill()
			assert.Equal(t, before, c.render("ledger"))
			c.injector = &sidecar.Injector{Conn: conn, Versions: c.facts.Versions}
			after := c.render("ledger")

			assert.Equal(t, before, after, "after a restart of the operator")
			assert.EqualValues(t, 1, after.Generation)
			conn.awaitCall(0, "a call to have failed", isUnavailable)
		})
	}
}

func TestComponentCatchesUpAfterAnOutageWithoutAnEvent(t *testing.T) {
	t.Parallel()
	for kind, sourceOf := range map[string]func(*sidecar.Injector) source.Source{
		"HostedControlPlane": (*sidecar.Injector).Source,
		"HostedCluster":      (*sidecar.Injector).HostedClusterSource,
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := scenarioAt(t, "1.34")
			service := s.serve()
			conn := s.dial(service.Addr)
			controlPlane := s.controlPlane("metadata: {annotations: {" + hostedClusterKey + ": " + s.id + "/oak}}")
			reconciled := controlPlane
			if kind == "HostedCluster" {
				reconciled = s.create(s.management, "hosted-cluster", s.id, "oak")
			}
			c := s.components(conn, controlPlane)
			c.render("ledger")
			service.Kill()
			controlPlane.patch("spec: {releaseImage: %q}", imageOf("4.22.1"))
			minterImage := func() string { return c.stored("ledger").Spec.Template.Spec.InitContainers[2].Image }

			c.runController(reconciled, sourceOf(c.injector))
			conn.awaitCall(0, "a pass in the outage", isUnavailable)
			assert.Equal(t, imageOf("4.21.5"), minterImage())
			harness.Serve(t, "--listen", service.Addr)

			s.await("the new image", func() bool { return minterImage() == imageOf("4.22.1") })
		})
	}
}

// runController renders the ledger for one object, and never asks for another pass itself.
func (c *components) runController(reconciled object, requeues source.Source) {
	s := c.s
	pass := func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		assert.Equal(s, client.ObjectKeyFromObject(reconciled.created), request.NamespacedName)
		err := c.reconcile(ctx, "ledger")
		if ctx.Err() == nil {
			assert.NoError(s, err)
		}
		return reconcile.Result{}, nil
	}
	mgr := s.manager(s.user(s.management, "read-only"))
	err := builder.ControllerManagedBy(mgr).
		For(reconciled.created.DeepCopy()).
		WatchesRawSource(requeues).
		WithOptions(controller.Options{SkipNameValidation: new(true)}).
		Complete(reconcile.Func(pass))
	require.NoError(s, err)
	s.start(mgr)
}

func TestReleaseBranchesGetTheirOwnSettingsFromOneService(t *testing.T) {
	t.Parallel()
	s := scenarioAt(t, "1.34")
	service := s.serve("--policy", s.writePolicy("", `overrides:
  - name: older-branch
    selector: {matchLabels: {verdict.caller/branch: "4.21"}}
    sidecar: {mode: container}`))
	controlPlane := s.controlPlane()
	older := s.components(s.dial(service.Addr, clients.WithOperator("control-plane-operator", "4.21.5")), controlPlane)
	newer := s.components(s.dial(service.Addr, clients.WithOperator("control-plane-operator", "4.22.1")), controlPlane)
	unnamed := s.components(s.dial(service.Addr), controlPlane)

	assert.Equal(t, ordinaryLayout, layout(older.render("older")))
	assert.Equal(t, nativeLayout, layout(newer.render("newer")))

	controlPlane.patch(`metadata: {labels: {verdict.caller/branch: "4.21"}}`)
	assert.Equal(t, nativeLayout, layout(newer.render("newer")), "an object's label does not go over the caller's")
	assert.Equal(t, nativeLayout, layout(unnamed.render("unnamed")), "an object cannot speak for the caller")
}
