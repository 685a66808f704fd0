# Goes over azure.yaml, and makes the cluster one of ARO HCP.
spec:
  platform:
    azure:
      azureAuthenticationConfig:
        azureAuthenticationConfigType: ManagedIdentities
        workloadIdentities: null
        managedIdentities:
          controlPlane:
            managedIdentitiesKeyVault: {name: oak-vault, tenantID: first-tenant}
            cloudProvider: {credentialsSecretName: cloudprovider-identity, objectEncoding: utf-8}
            controlPlaneOperator: {credentialsSecretName: controlplaneoperator-identity, objectEncoding: utf-8}
            disk: {credentialsSecretName: disk-identity, objectEncoding: utf-8}
            file: {credentialsSecretName: file-identity, objectEncoding: utf-8}
            imageRegistry: {credentialsSecretName: imageregistry-identity, objectEncoding: utf-8}
            ingress: {credentialsSecretName: ingress-identity, objectEncoding: utf-8}
            network: {credentialsSecretName: network-identity, objectEncoding: utf-8}
            nodePoolManagement: {credentialsSecretName: nodepoolmanagement-identity, objectEncoding: utf-8}
          dataPlane:
            diskMSIClientID: 00000000-0000-4000-8000-000000000011
            fileMSIClientID: 00000000-0000-4000-8000-000000000012
            imageRegistryMSIClientID: 00000000-0000-4000-8000-000000000013
