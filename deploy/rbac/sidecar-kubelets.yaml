# sidecar, for a ReadVersions that is given an uncached reader for the kubelets' versions.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: verdict-sidecar-kubelets
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
