# node, in the guest cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: verdict-node
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch, patch]
---
# Events about objects without a namespace go to default.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: verdict-node
  namespace: default
rules:
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
