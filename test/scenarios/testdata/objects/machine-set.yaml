kind: MachineSet
spec:
  clusterName: oak
  template:
    spec:
      clusterName: oak
      bootstrap: {dataSecretName: ignition}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachineTemplate, name: oak}
