# release, in the guest cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: verdict-release
rules:
  - apiGroups: [karpenter.hypershift.openshift.io]
    resources: [openshiftec2nodeclasses]
    verbs: [list, watch]
  - apiGroups: [karpenter.hypershift.openshift.io]
    resources: [openshiftec2nodeclasses/status]
    verbs: [patch]
---
# Events about objects without a namespace go to default.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: verdict-release
  namespace: default
rules:
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
