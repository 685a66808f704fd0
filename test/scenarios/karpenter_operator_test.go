package scenarios

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/operator-verdict/verdict/clients"
	"github.com/operator-verdict/verdict/clients/release"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
)

const (
	configVersionKey = "hypershift.openshift.io/nodeClassCurrentConfigVersion"
	userDataFormat   = `{"ignition": {"config": {"merge": [{"httpHeaders": [` +
		`{"name": "Authorization", "value": "Bearer %s"}, {"name": "TargetConfigVersionHash", "value": "%s"}]}]}}}`
)

var configVersionHeader = regexp.MustCompile(`"TargetConfigVersionHash", "value": "(\w+)"`)

// karpenterControllers stands in for the two controllers of HyperShift's Karpenter operator, on a cluster
// behind a proxy. A test steps them, so that the copier runs between any two of the builder's writes.
type karpenterControllers struct {
	s                        *scenario
	adapter                  *release.Karpenter
	controlPlane, class, ec2 object

	// token is what the builder puts into the next user data.
	token string
	built nodeConfiguration
	// drifts has each drift hash that the stored EC2NodeClass has had, without repeats.
	drifts []string
}

// nodeConfiguration is what the builder hands to the copier.
type nodeConfiguration struct{ userData, ami string }

// karpenterControllers has a control plane at 4.21.5, and a class that they have not seen yet.
func (s *scenario) karpenterControllers(conn grpc.ClientConnInterface, classOverlays ...string) *karpenterControllers {
	operator := s.user(s.guest, "karpenter-operator-guest")
	recorder, err := clients.NewEventRecorder(s.Context(), operator.config, scheme.Scheme, "karpenter-operator")
	require.NoError(s, err)
	k := &karpenterControllers{
		s:            s,
		adapter:      &release.Karpenter{Conn: conn, Guest: s.client(operator), Events: recorder},
		controlPlane: s.controlPlane(),
		class:        s.nodeClass("default", classOverlays...),
		ec2:          s.create(s.guest, "ec2-node-class", "", s.name("default")),
		token:        "first-token",
	}
	setVersions(k.controlPlane, "4.21.5", "Completed 4.21.5")
	return k
}

// runningKarpenter is karpenterControllers once the class has its first user data.
func (s *scenario) runningKarpenter(conn grpc.ClientConnInterface) *karpenterControllers {
	k := s.karpenterControllers(conn)
	_, err := k.build(func() {})
	require.NoError(s, err)
	k.copy(k.class.get(), k.built)
	require.Equal(s, "[map[id:ami-4215]]", k.ec2.read(amiTerms))
	return k
}

// build is a pass of the controller that makes user data. It calls afterWrite after each write of its own.
func (k *karpenterControllers) build(afterWrite func()) (reconcile.Result, error) {
	controlPlane := k.controlPlane.get()
	class := k.class.get()
	return k.adapter.Reconcile(k.s.Context(), controlPlane, class, func(chosen *verdictv1.Release) error {
		// The proxy's image comes from the release in the spec, whichever one the nodes run.
		proxy := field{"spec", "releaseImage"}.of(controlPlane)
		version := digest(chosen.GetImage() + proxy + field{"spec", "kubelet"}.of(class))
		k.built = nodeConfiguration{
			userData: fmt.Sprintf(userDataFormat, k.token, version),
			ami:      "ami-" + strings.ReplaceAll(chosen.GetVersion(), ".", ""),
		}
		afterWrite()

		patch := client.MergeFrom(class.DeepCopy())
		class.SetAnnotations(map[string]string{configVersionKey: version})
		err := k.s.guest.Patch(k.s.Context(), class, patch)
		afterWrite()
		return err
	})
}

// copy is a pass of the controller that writes the EC2NodeClass, from what its caches hold.
func (k *karpenterControllers) copy(class *unstructured.Unstructured, from nodeConfiguration) reconcile.Result {
	s := k.s
	stored := k.ec2.get()
	desired := stored.DeepCopy()
	spec := desired.Object["spec"].(map[string]any)
	spec["userData"] = from.userData
	spec["amiSelectorTerms"] = []any{map[string]any{"id": from.ami}}
	for _, name := range []string{"kubelet", "securityGroupSelectorTerms"} {
		value, set, err := unstructured.NestedFieldCopy(class.Object, "spec", name)
		require.NoError(s, err)
		if set {
			spec[name] = value
		}
	}

	result, err := k.adapter.Hold(s.Context(), k.controlPlane.get(), class, desired, stored)
	require.NoError(s, err)
	require.NoError(s, s.guest.Update(s.Context(), desired))
	k.drifts = slices.Compact(append(k.drifts, k.driftHash(desired)))
	return result
}

// settle lets the copier see every state on the way through one pass of the builder, also
// through a cache that is behind. It returns the result of the copier's last pass.
func (k *karpenterControllers) settle() reconcile.Result {
	earlierClass := k.class.get()
	earlierBuilt := k.built
	copyNow := func() { k.copy(k.class.get(), k.built) }

	copyNow()
	_, err := k.build(copyNow)
	require.NoError(k.s, err)
	k.copy(earlierClass, k.built)
	k.copy(k.class.get(), earlierBuilt)
	return k.copy(k.class.get(), k.built)
}

// driftHash changes whenever Karpenter would replace the nodes. The token plays no part in it.
func (k *karpenterControllers) driftHash(ec2 *unstructured.Unstructured) string {
	spec, _, err := unstructured.NestedMap(ec2.Object, "spec")
	require.NoError(k.s, err)
	delete(spec, "subnetSelectorTerms")
	delete(spec, "securityGroupSelectorTerms")
	spec["userData"] = configVersionHeader.FindString(ec2UserData.of(ec2))
	text, err := json.Marshal(spec)
	require.NoError(k.s, err)
	return digest(string(text))
}

func digest(text string) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(text))) }
