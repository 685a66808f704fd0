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

// credentials returns the hypershift-operator's keys. Those of its own that do not
// apply are removed, as a stale client id would be used.
func credentials(cluster *verdictv1.HostedCluster, az azure, known knownSecret) (set []*verdictv1.KeyValue, remove []string) {
	const clientIDKey, tokenFileKey = "azure_client_id", "azure_federated_token_file"
	set = []*verdictv1.KeyValue{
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

// parseVnetID reads /subscriptions/S/resourceGroups/G/providers/P/virtualNetworks/N.
func parseVnetID(id string) (group, name string, ok bool) {
	var values [4]string
	rest, ok := strings.CutPrefix(strings.TrimSuffix(id, "/"), "/")
	more := ok
	for i, keyword := range [4]string{"subscriptions", "resourceGroups", "providers", "virtualNetworks"} {
		var word string
		word, rest, _ = strings.Cut(rest, "/")
		values[i], rest, more = strings.Cut(rest, "/")
		// The lengths rule out letters that only fold to ASCII, such as the Kelvin sign.
		ok = ok && len(word) == len(keyword) && strings.EqualFold(word, keyword) && values[i] != ""
	}
	return values[1], values[3], ok && !more
}

// isPlainName says whether a name stays inside the directory that it is joined to.
func isPlainName(name string) bool {
	return strings.Trim(name, ".") != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r == '/' || r == '\\' || r <= ' ' || r == 0x7f
	})
}
