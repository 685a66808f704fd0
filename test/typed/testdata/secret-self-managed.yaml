apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: {name: oak.east, namespace: clusters, labels: {stage: canary}}
spec:
  infraID: oak-91c3
  pausedUntil: "2020-01-01T00:00:00Z"
  capabilities: {disabled: [ImageRegistry]}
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
        azureAuthenticationConfigType: WorkloadIdentities
        workloadIdentities:
          disk: {clientID: 00000000-0000-4000-8000-000000000001}
          file: {clientID: 00000000-0000-4000-8000-000000000002}
          ingress: {clientID: 00000000-0000-4000-8000-000000000003}
          network: {clientID: 00000000-0000-4000-8000-000000000004}
          imageRegistry: {clientID: 00000000-0000-4000-8000-000000000005}
---
apiVersion: v1
kind: Secret
metadata: {name: azure-ingress-credentials, namespace: clusters-oak-east}
data: {proxy: a2VwdA==}
