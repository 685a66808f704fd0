# The pool cpu has every part that a hash can have, and has just been updated.
apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata:
  name: fern
  namespace: garden-dev
  generation: 7
  labels: {stage: canary}
  annotations: {gardener.cloud/operation: retry}
spec:
  seedName: eu-1
  kubernetes:
    version: 1.33.2
    kubelet: {kubeReserved: {ephemeralStorage: 1Gi}}
  provider:
    workers:
      - name: cpu
        updateStrategy: ManualInPlaceUpdate
        machine: {image: {name: gardenlinux, version: 1592.9.0}}
        kubernetes:
          version: 1.32.4
          kubelet:
            kubeReserved: {cpu: 500m, memory: 1Gi, pid: 20k}
            evictionHard: {memoryAvailable: 1024Mi, nodeFSAvailable: 5%}
            cpuManagerPolicy: static
      - name: gpu
        updateStrategy: AutoInPlaceUpdate
        machine: {image: {name: gardenlinux, version: 1877.3.0}}
        kubernetes: {kubelet: {}}
      - name: spot
status:
  technicalID: shoot--dev--fern
  observedGeneration: 7
  lastOperation: {state: Succeeded}
  inPlaceUpdates:
    pendingWorkerUpdates: {manualInPlaceUpdate: [cpu], autoInPlaceUpdate: [gpu]}
  credentials:
    rotation:
      certificateAuthorities:
        phase: WaitingForWorkersRollout
        lastInitiationTime: "2026-02-01T00:00:00Z"
        pendingWorkersRollouts: [{name: cpu, lastInitiationTime: "2025-09-01T08:00:00+02:00"}]
      serviceAccountKey: {phase: Preparing, lastInitiationTime: "2026-01-01T03:30:00Z"}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata: {name: fern, namespace: shoot--dev--fern}
status:
  inPlaceUpdates:
    workerPoolToHashMap: {cpu: f54bcc46ccaf71c9, gpu: outdated}
