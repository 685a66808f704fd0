// Package api stands in for the exported names of HyperShift that the manual's snippets use.
package api

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

type (
	HostedCluster         struct{ unstructured.Unstructured }
	HostedControlPlane    struct{ unstructured.Unstructured }
	OpenshiftEC2NodeClass struct{ unstructured.Unstructured }
	EC2NodeClass          struct{ unstructured.Unstructured }
)

type CreateOrUpdateFN = func(
	context.Context, client.Client, client.Object, controllerutil.MutateFn,
) (controllerutil.OperationResult, error)

type HostedClusterConfigOperatorConfig struct {
	Manager   manager.Manager
	CPCluster cluster.Cluster
	Namespace string
}

var GetHCP func(context.Context, client.Client, string) (*HostedControlPlane, error)
