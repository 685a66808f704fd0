apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
spec:
  infraID: oak-91c3
