kind: Machine
spec:
  clusterName: oak
  bootstrap: {dataSecretName: ignition}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachine, name: oak}
