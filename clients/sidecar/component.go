package sidecar

import (
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/fault"
	"github.com/operator-verdict/verdict/internal/object"
)

// Component describes the minters of one workload of a hosted control plane.
type Component struct {
	// ControlPlane is the HostedControlPlane, typed or unstructured. It gives the platform,
	// the issuer URL, and the labels that select the policy's overrides.
	ControlPlane client.Object
	// AfterAPIServer says that the guest's API server can start without this workload. Only then
	// may the minter be a native sidecar, which keeps the pod waiting until that server gives a token.
	// It is false for all that the hypershift-operator renders, the control-plane-operator above all.
	AfterAPIServer bool

	// The rest are as in Facts. Image and ServiceAccount are required.
	Image            string
	ServiceAccount   types.NamespacedName
	Tokens           []verdictv1.Token
	OneShot          bool
	KubeconfigSecret string
	KubeconfigVolume string
	Profile          verdictv1.SidecarProfile
}

type controlPlaneView struct {
	Spec struct {
		IssuerURL string `json:"issuerURL"`
		Platform  struct {
			Type  string `json:"type"`
			Azure struct {
				Authentication struct {
					Type string `json:"azureAuthenticationConfigType"`
				} `json:"azureAuthenticationConfig"`
			} `json:"azure"`
		} `json:"platform"`
	} `json:"spec"`
}

// platform tells ARO HCP from self-managed Azure, which have the same type.
func (v controlPlaneView) platform() string {
	spec := v.Spec.Platform
	if spec.Type == "Azure" && spec.Azure.Authentication.Type == "ManagedIdentities" {
		return "AROHCP"
	}
	return spec.Type
}

func (c Component) facts(versions Versions) (Facts, error) {
	if object.Absent(c.ControlPlane) {
		return Facts{}, fault.BadInput("the component has no HostedControlPlane")
	}
	controlPlane, err := object.Read[controlPlaneView](c.ControlPlane)
	if err != nil {
		return Facts{}, err
	}
	facts := Facts{
		Versions:         versions,
		Platform:         controlPlane.platform(),
		IssuerURL:        controlPlane.Spec.IssuerURL,
		Labels:           c.ControlPlane.GetLabels(),
		Image:            c.Image,
		ServiceAccount:   c.ServiceAccount,
		Tokens:           c.Tokens,
		OneShot:          c.OneShot,
		KubeconfigSecret: c.KubeconfigSecret,
		KubeconfigVolume: c.KubeconfigVolume,
		Profile:          c.Profile,
		// HyperShift gives all containers their security contexts in a later step.
		NoSecurityContext: true,
	}
	if !c.AfterAPIServer {
		facts.Mode = verdictv1.SidecarMode_SIDECAR_MODE_CONTAINER
	}
	return facts, nil
}
