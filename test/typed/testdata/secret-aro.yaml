apiVersion: hypershift.openshift.io/v1beta1
kind: HostedControlPlane
metadata: {name: oak, namespace: clusters-oak}
spec:
  infraID: oak-91c3
  platform:
    type: Azure
    azure:
      cloud: AzureUSGovernmentCloud
      location: usgovtexas
      resourceGroup: oak-rg
      subscriptionID: oak-subscription
      tenantID: oak-tenant
      vnetID: /subscriptions/oak-subscription/resourceGroups/net-rg/providers/Microsoft.Network/virtualNetworks/hub
      azureAuthenticationConfig:
        azureAuthenticationConfigType: ManagedIdentities
        managedIdentities:
          controlPlane:
            disk: {credentialsSecretName: disk-identity}
            file: {credentialsSecretName: file-identity}
---
apiVersion: v1
kind: Secret
metadata: {name: azure-disk-csi-config, namespace: clusters-oak}
data: {proxy: a2VwdA==}
