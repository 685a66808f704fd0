# release, in the management cluster. Apply it in the control plane namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: verdict-release
rules:
  - apiGroups: [hypershift.openshift.io]
    resources: [hostedcontrolplanes]
    verbs: [list, watch]
