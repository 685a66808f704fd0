# `verdict plan --kubeconfig`, and `verdict operate` without --apply, in any of the clusters.
# Apply the Role in each control plane namespace whose Secrets are to be compared.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: verdict-read-only
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  - apiGroups: [cluster.x-k8s.io]
    resources: [machines, machinesets]
    verbs: [list, watch]
  - apiGroups: [hypershift.openshift.io]
    resources: [hostedclusters, hostedcontrolplanes]
    verbs: [list, watch]
  - apiGroups: [karpenter.hypershift.openshift.io]
    resources: [openshiftec2nodeclasses]
    verbs: [list, watch]
  - apiGroups: [karpenter.sh]
    resources: [nodeclaims]
    verbs: [list]
  - apiGroups: [core.gardener.cloud]
    resources: [shoots]
    verbs: [list, watch]
  - apiGroups: [extensions.gardener.cloud]
    resources: [workers]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: verdict-read-only
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [azure-disk-csi-config, azure-file-csi-config, azure-ingress-credentials, azure-image-registry-credentials, cloud-network-config-controller-creds]
    verbs: [get, list, watch]
