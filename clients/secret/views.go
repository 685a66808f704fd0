package secret

import (
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/object"
)

// hostedView is the same in a HostedCluster and a HostedControlPlane.
type hostedView struct {
	Metadata struct {
		DeletionTimestamp object.Time `json:"deletionTimestamp"`
	} `json:"metadata"`
	Spec struct {
		InfraID      string `json:"infraID"`
		PausedUntil  string `json:"pausedUntil"`
		Capabilities struct {
			Disabled []string `json:"disabled"`
		} `json:"capabilities"`
		Platform struct {
			Type  string     `json:"type"`
			Azure *azureView `json:"azure"`
		} `json:"platform"`
	} `json:"spec"`
}

type azureView struct {
	Cloud          string `json:"cloud"`
	Location       string `json:"location"`
	ResourceGroup  string `json:"resourceGroup"`
	SubscriptionID string `json:"subscriptionID"`
	TenantID       string `json:"tenantID"`
	VnetID         string `json:"vnetID"`
	Authentication struct {
		Type     string          `json:"azureAuthenticationConfigType"`
		Workload *identitiesView `json:"workloadIdentities"`
		Managed  *struct {
			ControlPlane identitiesView `json:"controlPlane"`
		} `json:"managedIdentities"`
	} `json:"azureAuthenticationConfig"`
}

func (a *azureView) proto() *verdictv1.Azure {
	if a == nil {
		return nil
	}
	azure := &verdictv1.Azure{
		Cloud: a.Cloud, Location: a.Location, ResourceGroup: a.ResourceGroup, SubscriptionId: a.SubscriptionID,
		TenantId: a.TenantID, VnetId: a.VnetID, AuthenticationType: a.Authentication.Type,
	}
	if w := a.Authentication.Workload; w != nil {
		azure.WorkloadIdentities = &verdictv1.WorkloadIdentities{
			DiskClientId: w.Disk.ClientID, FileClientId: w.File.ClientID, IngressClientId: w.Ingress.ClientID,
			ImageRegistryClientId: w.ImageRegistry.ClientID, NetworkClientId: w.Network.ClientID,
		}
	}
	if m := a.Authentication.Managed; m != nil {
		azure.ManagedIdentities = &verdictv1.ManagedIdentities{
			DiskCredentialsName: m.ControlPlane.Disk.CredentialsSecretName,
			FileCredentialsName: m.ControlPlane.File.CredentialsSecretName,
		}
	}
	return azure
}

type identitiesView struct {
	Disk          identityView `json:"disk"`
	File          identityView `json:"file"`
	Ingress       identityView `json:"ingress"`
	ImageRegistry identityView `json:"imageRegistry"`
	Network       identityView `json:"network"`
}

type identityView struct {
	ClientID              string `json:"clientID"`
	CredentialsSecretName string `json:"credentialsSecretName"`
}

// secretView leaves data in base64, so that a value that is not base64 is kept, or replaced, like any other.
type secretView struct {
	Data       map[string]string `json:"data"`
	StringData map[string]string `json:"stringData"`
}
