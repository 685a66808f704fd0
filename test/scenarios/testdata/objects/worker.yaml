apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
spec:
  type: local
  region: local
  secretRef: {name: provider}
  pools: []
