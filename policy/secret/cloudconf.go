package secret

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/operator-verdict/verdict/internal/fault"
)

const cloudConfKey = "cloud.conf"

// cloudConfFormat has every key that the control-plane-operator writes, in its order.
// The bytes must equal its own, or adopting verdict would restart the CSI drivers.
const cloudConfFormat = `{
  "cloud": "%s",
  "tenantId": "%s",
  "useManagedIdentityExtension": false,
  "useFederatedWorkloadIdentityExtension": %t,
  "subscriptionId": "%s",
  "aadClientId": "%s",
  "aadClientSecret": "",
  "aadClientCertPath": "",
  "aadFederatedTokenFile": "%s",
  "aadMSIDataPlaneIdentityPath": "%s",
  "resourceGroup": "%s",
  "location": "%s",
  "vnetName": "%s",
  "vnetResourceGroup": "%s",
  "subnetName": "",
  "securityGroupName": "",
  "securityGroupResourceGroup": "",
  "routeTableName": "",
  "cloudProviderBackoff": false,
  "cloudProviderBackoffDuration": 0,
  "useInstanceMetadata": false,
  "loadBalancerSku": "",
  "disableOutboundSNAT": false,
  "loadBalancerName": "",
  "clusterServiceLoadBalancerHealthProbeMode": ""
}`

func cloudConf(az azure, known knownSecret, v *fault.Violations) string {
	if az.Azure == nil {
		return "" // Reported already.
	}
	vnetGroup, vnetName, ok := parseVnetID(az.GetVnetId())
	if !ok {
		v.Addf("cluster.azure.vnet_id", "%q is not /subscriptions/S/resourceGroups/G/providers/P/virtualNetworks/N", az.GetVnetId())
	}
	var clientID, federatedTokenFile, identityPath string
	if az.managed {
		name := known.credentialsName(az.GetManagedIdentities())
		if az.GetManagedIdentities() != nil && !isPlainName(name) {
			v.Addf("cluster.azure.managed_identities."+known.credentialsField, "%q is not a plain file name", name)
		}
		identityPath = "/mnt/certs/" + name
	} else {
		clientID, federatedTokenFile = known.clientID(az.GetWorkloadIdentities()), tokenFile
	}
	return fmt.Sprintf(cloudConfFormat,
		escaped(cmp.Or(az.GetCloud(), "AzurePublicCloud")), escaped(az.GetTenantId()), !az.managed, escaped(az.GetSubscriptionId()),
		escaped(clientID), federatedTokenFile, escaped(identityPath),
		escaped(cmp.Or(az.GetResourceGroup(), "default")), escaped(az.GetLocation()), escaped(vnetName), escaped(vnetGroup))
}

// escaped is text as encoding/json, which the operator uses, writes it between quotes.
func escaped(text string) string {
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&' {
			quoted, _ := json.Marshal(text) // A string always encodes.
			return string(quoted[1 : len(quoted)-1])
		}
	}
	return text
}
