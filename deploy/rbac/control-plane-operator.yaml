# secret, for the control-plane-operator. Apply it in the control plane namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: verdict-control-plane-operator
rules:
  - apiGroups: [hypershift.openshift.io]
    resources: [hostedcontrolplanes]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [azure-disk-csi-config, azure-file-csi-config]
    verbs: [get, list, watch, patch]
  # Kubernetes cannot limit create by name.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
