package secret

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/internal/hypershift"
	"github.com/operator-verdict/verdict/internal/kinds"
	"github.com/operator-verdict/verdict/internal/object"
)

// linkToCluster gives a Secret the owner reference or annotation that its operator's watches go by.
// A hosted cluster without a uid is a manifest that no API server has stored, and owns nothing.
func linkToCluster(secret object.Fields, hosted client.Object) {
	switch {
	case object.Absent(hosted) || hosted.GetUID() == "":
	case object.Kind(hosted) == kinds.HostedCluster.Kind:
		// An owner cannot be in another namespace.
		annotations := object.Make(secret, "metadata", "annotations")
		annotations[hypershift.HostedClusterAnnotation] = client.ObjectKeyFromObject(hosted).String()
	default:
		setOwner(&unstructured.Unstructured{Object: secret}, hosted)
	}
}

func setOwner(secret, controlPlane client.Object) {
	kind := kinds.HostedControlPlane
	owner := metav1.NewControllerRef(controlPlane, kind.WithVersion(kind.Versions[0]))
	owners := secret.GetOwnerReferences()
	if slices.ContainsFunc(owners, func(o metav1.OwnerReference) bool { return o.UID == owner.UID }) {
		return
	}
	// A control plane that was restored from a backup has its old name and a new uid.
	owners = slices.DeleteFunc(owners, func(o metav1.OwnerReference) bool {
		return o.Kind == owner.Kind && o.Name == owner.Name
	})
	if metav1.GetControllerOf(&metav1.ObjectMeta{OwnerReferences: owners}) != nil {
		owner.Controller = nil // The API server refuses a second controller.
	}
	secret.SetOwnerReferences(append(owners, *owner))
}
