package sidecar_test

import (
	"context"
	"fmt"
	"log"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operator-verdict/verdict/clients/sidecar"
	"github.com/operator-verdict/verdict/policy"
)

func ExampleInjector_Inject() {
	conn := policy.NewEngine(policy.Default()) // Or a Conn from clients.Dial.
	injector := &sidecar.Injector{Conn: conn}
	deployment := &appsv1.Deployment{}
	deployment.Name = "ledger"
	deployment.Spec.Template.Spec.Containers = []corev1.Container{{Name: "app"}}
	deployment.Spec.Template.Spec.Volumes = []corev1.Volume{{Name: "kubeconfig"}}

	// The workload is new, so there is no stored one to pass.
	result, err := injector.Inject(context.Background(), deployment, nil, sidecar.Facts{
		Versions:       sidecar.Versions{Server: "v1.33.2"},
		Platform:       "AWS",
		Image:          "registry.example/cpo:4.22",
		ServiceAccount: types.NamespacedName{Namespace: "kube-system", Name: "ledger"},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(deployment.Spec.Template.Spec.InitContainers[0].Name, result.Decision.GetReason())
	// Output: cloud-token-minter NativeSidecarSupported
}
