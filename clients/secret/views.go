package secret

import (
	"strings"

	"github.com/operator-verdict/verdict/internal/object"
)

const authPath = "spec.platform.azure.azureAuthenticationConfig."

// fieldNames turns a request's fields into the hosted cluster's, for errors.
var fieldNames = strings.NewReplacer(
	"cluster.azure.managed_identities.disk_credentials_name", authPath+"managedIdentities.controlPlane.disk.credentialsSecretName",
	"cluster.azure.managed_identities.file_credentials_name", authPath+"managedIdentities.controlPlane.file.credentialsSecretName",
	"cluster.azure.managed_identities", authPath+"managedIdentities",
	"cluster.azure.workload_identities", authPath+"workloadIdentities",
	"cluster.azure.vnet_id", "spec.platform.azure.vnetID",
	"cluster.azure", "spec.platform.azure",
	"cluster.platform", "spec.platform.type",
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
