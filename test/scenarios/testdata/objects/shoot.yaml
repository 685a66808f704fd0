apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
spec:
  seedName: eu-1
  kubernetes: {version: 1.33.2}
  provider:
    workers:
      - {name: cpu, updateStrategy: ManualInPlaceUpdate, machine: {image: {name: gardenlinux, version: 1877.3.0}}}
      - {name: gpu, updateStrategy: ManualInPlaceUpdate, machine: {image: {name: gardenlinux, version: 1877.3.0}}}
