shared:
  - &aro {azure: {authenticationType: ManagedIdentities, managedIdentities: {diskCredentialsName: disk-cert}}}
  - &nothing {setKeys: null, removeKeys: null}
base:
  component: hypershift-operator
  secret: {namespace: clusters-j, name: azure-ingress-credentials, keys: [other]}
  cluster:
    name: j
    infraId: j-1
    platform: Azure
    azure:
      location: westeurope
      subscriptionId: sub
      tenantId: "<tenant>"
      vnetId: /SUBSCRIPTIONS/s/resourcegroups/net-rg/providers/P/virtualnetworks/hub/
      workloadIdentities: {ingressClientId: ingress-id, diskClientId: disk-id}
cases:
  - name: gives the owner its keys
    change: {cluster: {azure: {resourceGroup: rg}}}
    outcome: APPLY Owner
    want:
      removeKeys: null
      setKeys:
        - {key: azure_region, value: westeurope}
        - {key: azure_resource_prefix, value: j-j-1}
        - {key: azure_resourcegroup, value: rg}
        - {key: azure_subscription_id, value: sub}
        - {key: azure_tenant_id, value: "<tenant>"}
        - {key: azure_federated_token_file, value: /var/run/secrets/openshift/serviceaccount/token}
        - {key: azure_client_id, value: ingress-id}
  - {name: removes a client id that is empty, change: {secret: {name: cloud-network-config-controller-creds}}, outcome: APPLY Owner, want: {removeKeys: [azure_client_id]}}
  - name: removes its workload identity keys on ARO HCP
    change: {secret: {name: cloud-network-config-controller-creds}, cluster: *aro}
    outcome: APPLY Owner
    want: {removeKeys: [azure_client_id, azure_federated_token_file], setKeys: [{}, {}, {}, {}, {key: azure_tenant_id}]}
  - name: writes cloud.conf to the byte
    change: {component: control-plane-operator, secret: {name: azure-disk-csi-config}}
    outcome: APPLY Owner
    want:
      removeKeys: null
      setKeys:
        - key: cloud.conf
          value: |-
            {
              "cloud": "AzurePublicCloud",
              "tenantId": "\u003ctenant\u003e",
              "useManagedIdentityExtension": false,
              "useFederatedWorkloadIdentityExtension": true,
              "subscriptionId": "sub",
              "aadClientId": "disk-id",
              "aadClientSecret": "",
              "aadClientCertPath": "",
              "aadFederatedTokenFile": "/var/run/secrets/openshift/serviceaccount/token",
              "aadMSIDataPlaneIdentityPath": "",
              "resourceGroup": "default",
              "location": "westeurope",
              "vnetName": "hub",
              "vnetResourceGroup": "net-rg",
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
            }
  - name: writes cloud.conf on ARO HCP too
    change: {component: control-plane-operator, secret: {name: azure-disk-csi-config}, cluster: *aro}
    outcome: APPLY Owner
    want: {setKeys: [{key: cloud.conf}]}
  - name: rejects the operator that wiped cloud.conf, and names the owner
    change: {secret: {name: azure-disk-csi-config}, cluster: {azure: null}}
    outcome: REJECT NotOwner
    want: {owner: control-plane-operator, setKeys: null, removeKeys: null}
  - {name: rejects a stranger, change: {component: csi-operator}, outcome: REJECT NotOwner, want: {owner: hypershift-operator}}
  - {name: leaves a Secret that it does not know, change: {secret: {name: pull-secret}}, outcome: NONE UnknownSecret, want: {owner: null}}
  - {name: leaves other platforms, change: {cluster: {platform: AWS, azure: null}}, outcome: NONE NotAzure, want: *nothing}
  - {name: leaves a cluster that is being deleted, change: {cluster: {deleting: true}}, outcome: NONE ClusterDeleting, want: *nothing}
  - {name: leaves a paused cluster, change: {cluster: {paused: true}}, outcome: NONE ClusterPaused, want: *nothing}
  - {name: leaves the Secret of a disabled capability, change: {cluster: {disabledCapabilities: [Ingress]}}, outcome: NONE CapabilityDisabled, want: *nothing}
  - {name: needs no ingress Secret on ARO HCP, change: {cluster: *aro}, outcome: NONE ManagedIdentityInUse, want: *nothing}
  - {name: needs the Azure block, change: {cluster: {azure: null}}, bad: [cluster.azure]}
  - {name: needs the identities of the chosen type, change: {cluster: {azure: {authenticationType: ManagedIdentities}}}, bad: [cluster.azure.managed_identities]}
  - name: refuses a subnet's id and a name that leaves its folder
    change:
      component: control-plane-operator
      secret: {name: azure-disk-csi-config}
      cluster:
        azure:
          vnetId: /subscriptions/s/resourceGroups/g/providers/P/virtualNetworks/hub/subnets/workers
          authenticationType: ManagedIdentities
          managedIdentities: {diskCredentialsName: ../token}
    bad: [cluster.azure.vnet_id, cluster.azure.managed_identities.disk_credentials_name]
  - {name: names every missing field, change: {component: null, secret: null, cluster: null}, bad: [component, secret.name, cluster.platform]}
