# node, in the management cluster. Apply it in the control plane namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: verdict-node
rules:
  - apiGroups: [cluster.x-k8s.io]
    resources: [machines, machinesets]
    verbs: [list, watch]
  # Its labels select the policy's overrides.
  - apiGroups: [hypershift.openshift.io]
    resources: [hostedcontrolplanes]
    verbs: [list, watch]
  # An outage may be announced on a Machine that has no node yet.
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
