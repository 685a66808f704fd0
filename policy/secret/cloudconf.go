package secret

import (
	"cmp"
	"encoding/json"

	"github.com/operator-verdict/verdict/internal/contract"
)

const cloudConfKey = "cloud.conf"

// cloudConfig has every key that the control-plane-operator writes, in its order.
// The bytes must equal its own, or adopting verdict would restart the CSI drivers.
type cloudConfig struct {
	Cloud                        string `json:"cloud"`
	TenantID                     string `json:"tenantId"`
	UseManagedIdentity           bool   `json:"useManagedIdentityExtension"`
	UseFederatedWorkloadIdentity bool   `json:"useFederatedWorkloadIdentityExtension"`
	SubscriptionID               string `json:"subscriptionId"`
	ClientID                     string `json:"aadClientId"`
	ClientSecret                 string `json:"aadClientSecret"`
	ClientCertPath               string `json:"aadClientCertPath"`
	FederatedTokenFile           string `json:"aadFederatedTokenFile"`
	DataPlaneIdentityPath        string `json:"aadMSIDataPlaneIdentityPath"`
	ResourceGroup                string `json:"resourceGroup"`
	Location                     string `json:"location"`
	VnetName                     string `json:"vnetName"`
	VnetResourceGroup            string `json:"vnetResourceGroup"`
	SubnetName                   string `json:"subnetName"`
	SecurityGroupName            string `json:"securityGroupName"`
	SecurityGroupResourceGroup   string `json:"securityGroupResourceGroup"`
	RouteTableName               string `json:"routeTableName"`
	Backoff                      bool   `json:"cloudProviderBackoff"`
	BackoffDuration              int    `json:"cloudProviderBackoffDuration"`
	UseInstanceMetadata          bool   `json:"useInstanceMetadata"`
	LoadBalancerSku              string `json:"loadBalancerSku"`
	DisableOutboundSNAT          bool   `json:"disableOutboundSNAT"`
	LoadBalancerName             string `json:"loadBalancerName"`
	HealthProbeMode              string `json:"clusterServiceLoadBalancerHealthProbeMode"`
}

func cloudConf(az azure, known knownSecret, v *contract.Violations) string {
	if az.Azure == nil {
		return "" // Reported already.
	}
	config := cloudConfig{
		Cloud:          cmp.Or(az.GetCloud(), "AzurePublicCloud"),
		TenantID:       az.GetTenantId(),
		SubscriptionID: az.GetSubscriptionId(),
		ResourceGroup:  cmp.Or(az.GetResourceGroup(), "default"),
		Location:       az.GetLocation(),
	}
	var ok bool
	if config.VnetResourceGroup, config.VnetName, ok = parseVnetID(az.GetVnetId()); !ok {
		v.Addf("cluster.azure.vnet_id", "%q is not /subscriptions/S/resourceGroups/G/providers/P/virtualNetworks/N", az.GetVnetId())
	}
	if az.managed {
		name := known.credentialsName(az.GetManagedIdentities())
		if az.GetManagedIdentities() != nil && !isPlainName(name) {
			v.Addf("cluster.azure.managed_identities."+known.credentialsField, "%q is not a plain file name", name)
		}
		config.DataPlaneIdentityPath = "/mnt/certs/" + name
	} else {
		config.UseFederatedWorkloadIdentity = true
		config.ClientID = known.clientID(az.GetWorkloadIdentities())
		config.FederatedTokenFile = tokenFile
	}
	text, _ := json.MarshalIndent(&config, "", "  ") //nolint:gosec // Strings and booleans always encode, and the secret is always empty.
	return string(text)
}
