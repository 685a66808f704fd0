# shoot, in the garden cluster, only for a `verdict operate` that runs outside a gardenlet.
# A gardenlet needs no RBAC in the garden: the seed authorizer already allows all that the reconciler does.
# Do not bind this role to one, since it allows patching the Shoots of every seed.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: verdict-shoot
rules:
  - apiGroups: [core.gardener.cloud]
    resources: [shoots]
    verbs: [list, watch, patch]
  - apiGroups: [core.gardener.cloud]
    resources: [shoots/status]
    verbs: [patch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
