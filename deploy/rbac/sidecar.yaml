# sidecar, for an Injector that records Events. Apply it in the workloads' namespace.
# The operator writes the workloads itself, with the rights that it already has.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: verdict-sidecar
rules:
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
