# A policy file of format verdict/v1 that has every setting. Every later release must read it, so never change it.
apiVersion: verdict/v1
kind: Policy
serial: 7
sidecar:
  mode: auto
  minimumVersion: "1.30"
  probe: {periodSeconds: 2, failureThreshold: 45}
  requests:
    controlPlane: {cpu: 20m, memory: 64Mi}
    csi: {cpu: 15m, memory: 16Mi}
  cloudPlatforms: [AWS, Azure]
release:
  oldestVersion: "4.16"
  newestVersion: "5.2"
  maxSkew: 2
  holdLimit: 1h
  history: versionStatus
node:
  labels:
    hypershift.openshift.io/nodepool-globalps-enabled: "true"
    example.com/replaceable: "yes"
  removeStale: true
  through: node
shoot:
  duePhases: [Preparing]
  duePhasesAfterRollout: [WaitingForWorkersRollout]
  removeForceAnnotation: false
overrides:
  - name: canary
    selector:
      matchLabels: {stage: canary}
      matchExpressions:
        - {key: region, operator: NotIn, values: [us]}
    sidecar: {mode: container}
    release: {history: controlPlaneVersion}
    node: {through: machine}
