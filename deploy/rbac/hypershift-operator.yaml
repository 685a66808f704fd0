# secret, for the hypershift-operator. Apply the Role in each control plane namespace that it serves.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: verdict-hypershift-operator
rules:
  - apiGroups: [hypershift.openshift.io]
    resources: [hostedclusters]
    verbs: [list, watch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: verdict-hypershift-operator
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [azure-ingress-credentials, azure-image-registry-credentials, cloud-network-config-controller-creds]
    verbs: [get, list, watch, patch]
  # Kubernetes cannot limit create by name.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
