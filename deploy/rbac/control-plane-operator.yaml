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
  # The HostedControlPlane becomes the Secrets' owner. Where the admission plugin
  # OwnerReferencesPermissionEnforcement is on, as on OpenShift, that takes these two rights.
  - apiGroups: [hypershift.openshift.io]
    resources: [hostedcontrolplanes/finalizers]
    verbs: [update]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [azure-disk-csi-config, azure-file-csi-config]
    verbs: [delete]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
