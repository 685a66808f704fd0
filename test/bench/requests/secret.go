package requests

import (
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/contract"
)

// secret is an owner asking about one of its Secrets. Half the clusters are ARO HCP.
func (c cluster) secret() contract.Request {
	subscription := c.uuid()
	azure := &verdictv1.Azure{
		Cloud:          "AzurePublicCloud",
		Location:       c.pick("westeurope", "eastus2", "australiaeast"),
		ResourceGroup:  c.infraID + "-rg",
		SubscriptionId: subscription,
		TenantId:       c.uuid(),
		VnetId: "/subscriptions/" + subscription + "/resourceGroups/" + c.name +
			"-network/providers/Microsoft.Network/virtualNetworks/" + c.infraID,
	}
	if c.oneIn(2) {
		azure.AuthenticationType = "ManagedIdentities"
		azure.ManagedIdentities = &verdictv1.ManagedIdentities{
			DiskCredentialsName: "disk-" + c.infraID,
			FileCredentialsName: "file-" + c.infraID,
		}
	} else {
		azure.AuthenticationType = "WorkloadIdentities"
		azure.WorkloadIdentities = &verdictv1.WorkloadIdentities{
			DiskClientId:          c.uuid(),
			FileClientId:          c.uuid(),
			IngressClientId:       c.uuid(),
			ImageRegistryClientId: c.uuid(),
			NetworkClientId:       c.uuid(),
		}
	}
	component := "control-plane-operator"
	secret := &verdictv1.Secret{
		Namespace: c.namespace,
		Name:      c.pick("azure-disk-csi-config", "azure-file-csi-config"),
		Keys:      []string{"cloud.conf"},
	}
	if c.IntN(5) < 3 {
		component = "hypershift-operator"
		secret.Name = c.pick("azure-ingress-credentials",
			"azure-image-registry-credentials", "cloud-network-config-controller-creds")
		secret.Keys = []string{
			"azure_region", "azure_resource_prefix", "azure_resourcegroup", "azure_subscription_id", "azure_tenant_id",
		}
	}
	return &verdictv1.DecideSecretRequest{
		Labels: c.labels(), Component: component, Secret: secret,
		Cluster: &verdictv1.HostedCluster{Name: c.name, InfraId: c.infraID, Platform: "Azure", Azure: azure},
	}
}
