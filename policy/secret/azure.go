package secret

import (
	"strings"

	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/fault"
)

// tokenFile is where the token minter writes.
const tokenFile = "/var/run/secrets/openshift/serviceaccount/token" //nolint:gosec // A path, not a credential.

type azure struct {
	*verdictv1.Azure
	// managed is the one test for ARO HCP. The operators have two, which can disagree.
	managed bool
}

func readAzure(spec *verdictv1.Azure, v *fault.Violations) azure {
	az := azure{spec, spec.GetAuthenticationType() == "ManagedIdentities"}
	switch {
	case spec == nil:
		v.Addf("cluster.azure", "is required on Azure")
	case az.managed && spec.GetManagedIdentities() == nil:
		v.Addf("cluster.azure.managed_identities", "is required when the authentication type is ManagedIdentities")
	case !az.managed && spec.GetWorkloadIdentities() == nil:
		v.Addf("cluster.azure.workload_identities", "is required unless the authentication type is ManagedIdentities")
	}
	return az
}

func (az azure) flavour() string {
	if az.managed {
		return "ARO HCP"
	}
	return "self-managed Azure"
}

// credentials returns the keys that the hypershift-operator sets, and those that it removes.
// It removes its own keys that do not apply, as a stale client id would be used.
func credentials(cluster *verdictv1.HostedCluster, az azure, known knownSecret) ([]*verdictv1.KeyValue, []string) {
	const clientIDKey = "azure_client_id"
	const tokenFileKey = "azure_federated_token_file"
	set := []*verdictv1.KeyValue{
		{Key: "azure_region", Value: az.GetLocation()},
		{Key: "azure_resource_prefix", Value: cluster.GetName() + "-" + cluster.GetInfraId()},
		{Key: "azure_resourcegroup", Value: az.GetResourceGroup()},
		{Key: "azure_subscription_id", Value: az.GetSubscriptionId()},
		{Key: "azure_tenant_id", Value: az.GetTenantId()},
	}
	if az.managed {
		return set, []string{clientIDKey, tokenFileKey}
	}
	set = append(set, &verdictv1.KeyValue{Key: tokenFileKey, Value: tokenFile})
	clientID := known.clientID(az.GetWorkloadIdentities())
	if clientID == "" {
		return set, []string{clientIDKey}
	}
	return append(set, &verdictv1.KeyValue{Key: clientIDKey, Value: clientID}), nil
}

// parseVnetID reads /subscriptions/S/resourceGroups/G/providers/P/virtualNetworks/N, with keywords in any case.
func parseVnetID(id string) (group, name string, ok bool) {
	parts := strings.Split(strings.TrimSuffix(id, "/"), "/")
	keywords := []string{"subscriptions", "resourceGroups", "providers", "virtualNetworks"}
	if len(parts) != 1+2*len(keywords) || parts[0] != "" {
		return "", "", false
	}
	for i, keyword := range keywords {
		word := parts[1+2*i]
		// The lengths rule out letters that only fold to ASCII, such as the Kelvin sign.
		if len(word) != len(keyword) || !strings.EqualFold(word, keyword) || parts[2+2*i] == "" {
			return "", "", false
		}
	}
	return parts[4], parts[8], true
}

// isPlainName says whether a name stays inside the directory that it is joined to.
func isPlainName(name string) bool {
	return strings.Trim(name, ".") != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r == '/' || r == '\\' || r <= ' ' || r == 0x7f
	})
}
