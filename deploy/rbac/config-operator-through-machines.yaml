# What node needs besides under a policy with `through: machine`. Apply it in the control plane namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: verdict-node-through-machines
rules:
  - apiGroups: [cluster.x-k8s.io]
    resources: [machines]
    verbs: [patch]
