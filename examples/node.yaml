# Three nodes have joined. One is in a pool that replaces its nodes, one in a pool that
# upgrades in place, and one has registered before Cluster API linked its Machine.
apiVersion: v1
kind: Node
metadata:
  name: alder
---
apiVersion: v1
kind: Node
metadata:
  name: birch
---
apiVersion: v1
kind: Node
metadata:
  name: cedar
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineSet
metadata:
  name: workers
  namespace: clusters-demo
spec:
  selector:
    matchLabels: {pool: workers}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineSet
metadata:
  name: metal
  namespace: clusters-demo
  annotations:
    hypershift.openshift.io/nodePoolCurrentConfigVersion: 5c1e07aa
spec:
  selector:
    matchLabels: {pool: metal}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: workers-1
  namespace: clusters-demo
  labels: {pool: workers}
status:
  nodeRef: {name: alder}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: metal-1
  namespace: clusters-demo
  labels: {pool: metal}
status:
  nodeRef: {name: birch}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: workers-2
  namespace: clusters-demo
  labels: {pool: workers}
