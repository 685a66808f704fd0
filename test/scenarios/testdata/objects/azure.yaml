# Goes over a HostedCluster or a HostedControlPlane.
spec:
  platform:
    type: Azure
    azure:
      location: westeurope
      resourceGroup: oak-rg
      subscriptionID: oak-subscription
      tenantID: first-tenant
      vnetID: /subscriptions/oak-subscription/resourceGroups/net-rg/providers/Microsoft.Network/virtualNetworks/hub
      subnetID: /subscriptions/oak-subscription/resourceGroups/net-rg/providers/Microsoft.Network/virtualNetworks/hub/subnets/nodes
      securityGroupID: /subscriptions/oak-subscription/resourceGroups/net-rg/providers/Microsoft.Network/networkSecurityGroups/nodes
      azureAuthenticationConfig:
        azureAuthenticationConfigType: WorkloadIdentities
        workloadIdentities:
          disk: {clientID: 00000000-0000-4000-8000-000000000001}
          file: {clientID: 00000000-0000-4000-8000-000000000002}
          ingress: {clientID: 00000000-0000-4000-8000-000000000003}
          network: {clientID: 00000000-0000-4000-8000-000000000004}
          imageRegistry: {clientID: 00000000-0000-4000-8000-000000000005}
          cloudProvider: {clientID: 00000000-0000-4000-8000-000000000006}
          nodePoolManagement: {clientID: 00000000-0000-4000-8000-000000000007}
