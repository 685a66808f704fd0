apiVersion: karpenter.sh/v1
kind: NodeClaim
spec:
  nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass}
  requirements: [{key: kubernetes.io/os, operator: In, values: [linux]}]
