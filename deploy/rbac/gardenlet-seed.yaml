# shoot, in the seed cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: verdict-shoot-workers
rules:
  - apiGroups: [extensions.gardener.cloud]
    resources: [workers]
    verbs: [list, watch]
