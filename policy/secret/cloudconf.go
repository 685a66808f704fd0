package secret

import (
	"cmp"
	"encoding/json"

	"github.com/operator-verdict/verdict/internal/fault"
)

const cloudConfKey = "cloud.conf"

// cloudConfFile has every key that the control-plane-operator writes, in its order.
// The bytes must equal its own, or adopting verdict would restart the CSI drivers.
type cloudConfFile struct {
	Cloud                        string `json:"cloud"`
	TenantID                     string `json:"tenantId"`
	UseManagedIdentity           bool   `json:"useManagedIdentityExtension"`
	UseWorkloadIdentity          bool   `json:"useFederatedWorkloadIdentityExtension"`
	SubscriptionID               string `json:"subscriptionId"`
	AADClientID                  string `json:"aadClientId"`
	AADClientSecret              string `json:"aadClientSecret"`
	AADClientCertPath            string `json:"aadClientCertPath"`
	AADFederatedTokenFile        string `json:"aadFederatedTokenFile"`
	AADMSIDataPlaneIdentityPath  string `json:"aadMSIDataPlaneIdentityPath"`
	ResourceGroup                string `json:"resourceGroup"`
	Location                     string `json:"location"`
	VnetName                     string `json:"vnetName"`
	VnetResourceGroup            string `json:"vnetResourceGroup"`
	SubnetName                   string `json:"subnetName"`
	SecurityGroupName            string `json:"securityGroupName"`
	SecurityGroupResourceGroup   string `json:"securityGroupResourceGroup"`
	RouteTableName               string `json:"routeTableName"`
	CloudProviderBackoff         bool   `json:"cloudProviderBackoff"`
	CloudProviderBackoffDuration int    `json:"cloudProviderBackoffDuration"`
	UseInstanceMetadata          bool   `json:"useInstanceMetadata"`
	LoadBalancerSKU              string `json:"loadBalancerSku"`
	DisableOutboundSNAT          bool   `json:"disableOutboundSNAT"`
	LoadBalancerName             string `json:"loadBalancerName"`
	HealthProbeMode              string `json:"clusterServiceLoadBalancerHealthProbeMode"`
}

func cloudConf(az azure, known knownSecret, v *fault.Violations) string {
	if az.Azure == nil {
		return "" // readAzure has reported it.
	}
	vnetGroup, vnetName, ok := parseVnetID(az.GetVnetId())
	if !ok {
		const form = "/subscriptions/S/resourceGroups/G/providers/P/virtualNetworks/N"
		v.Addf("cluster.azure.vnet_id", "%q is not %s", az.GetVnetId(), form)
	}
	file := cloudConfFile{
		Cloud:             cmp.Or(az.GetCloud(), "AzurePublicCloud"),
		TenantID:          az.GetTenantId(),
		SubscriptionID:    az.GetSubscriptionId(),
		ResourceGroup:     cmp.Or(az.GetResourceGroup(), "default"),
		Location:          az.GetLocation(),
		VnetName:          vnetName,
		VnetResourceGroup: vnetGroup,
	}
	if az.managed {
		name := known.credentialsName(az.GetManagedIdentities())
		if az.GetManagedIdentities() != nil && !isPlainName(name) {
			v.Addf("cluster.azure.managed_identities."+known.credentialsField, "%q is not a plain file name", name)
		}
		file.AADMSIDataPlaneIdentityPath = "/mnt/certs/" + name
	} else {
		file.UseWorkloadIdentity = true
		file.AADClientID = known.clientID(az.GetWorkloadIdentities())
		file.AADFederatedTokenFile = tokenFile
	}
	text, _ := json.MarshalIndent(file, "", "  ") // Strings, booleans and numbers always encode.
	return string(text)
}
