apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
spec:
  role: oak-nodes
  amiFamily: Custom
  amiSelectorTerms: [{id: ami-0aaa}]
  userData: first
  subnetSelectorTerms: [{id: subnet-0a1b2c3d}]
  securityGroupSelectorTerms: [{id: sg-0a1b2c3d}]
