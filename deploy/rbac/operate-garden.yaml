# shoot, in the garden cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: verdict-shoot
rules:
  - apiGroups: [core.gardener.cloud]
    resources: [shoots]
    verbs: [list, watch, patch]
  - apiGroups: [core.gardener.cloud]
    resources: [shoots/status]
    verbs: [patch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
