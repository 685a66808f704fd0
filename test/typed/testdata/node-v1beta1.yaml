apiVersion: v1
kind: Node
metadata: {name: alder, labels: {kubernetes.io/os: linux}}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineSet
metadata:
  name: workers
  namespace: clusters-oak
  annotations: {hypershift.openshift.io/nodePool: clusters/workers}
spec:
  clusterName: oak
  selector:
    matchLabels: {pool: workers}
    matchExpressions: [{key: zone, operator: In, values: [a, b]}]
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Machine
metadata: {name: workers-1, namespace: clusters-oak, labels: {pool: workers, zone: a}}
spec: {clusterName: oak}
status:
  nodeRef: {apiVersion: v1, kind: Node, name: alder}
