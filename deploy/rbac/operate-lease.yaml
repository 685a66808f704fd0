# The leader election of `verdict operate --apply`. Apply it in the Lease's namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: verdict-operate-lease
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [verdict-operate]
    verbs: [get, update]
  # Kubernetes cannot limit create by name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  # client-go announces a new leader through the older Events API.
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
