// Package operators stands in for the types to which the manual's snippets add methods.
package operators

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/clients/release"
	"github.com/operator-verdict/verdict/test/docs/testdata/hypershift/api"
)

type TokenType int

const (
	CloudToken TokenType = iota
	KubeAPIServerToken
	CloudAndAPIServerToken
)

type ControlPlaneContext struct {
	context.Context
	Client                         client.Client
	HCP                            *api.HostedControlPlane
	ReleaseImageProvider           interface{ GetImage(string) string }
	NativeSidecarContainersEnabled bool
}

type controlPlaneWorkload[T client.Object] struct {
	workloadProvider         interface{ NewObject() T }
	tokenMinterContainerOpts *struct {
		TokenType                                   TokenType
		OneShot                                     bool
		ServiceAccountNameSpace, ServiceAccountName string
		KubeconfigSecretName, KubeconfingVolumeName string
	}
}

type KarpenterIgnitionReconciler struct {
	GuestClient             client.Client
	VersionResolver         release.Resolver
	releases                *release.Karpenter
	releasesOnce            sync.Once
	reconcileNodeClassToken func(
		context.Context, *api.HostedControlPlane, *api.HostedCluster, *api.OpenshiftEC2NodeClass, string,
	) error
}

type EC2NodeClassReconciler struct {
	Namespace                     string
	CreateOrUpdate                api.CreateOrUpdateFN
	managementClient, guestClient client.Client
	releases                      *release.Karpenter
}

var reconcileEC2NodeClass func(
	context.Context, *api.EC2NodeClass, *api.OpenshiftEC2NodeClass, *api.HostedControlPlane, *corev1.Secret,
) error

type Azure struct{}
