apiVersion: karpenter.hypershift.openshift.io/v1
kind: OpenshiftEC2NodeClass
spec:
  subnetSelectorTerms: [{id: subnet-0a1b2c3d}]
