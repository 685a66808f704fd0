shared:
  # The parts 1.33 and 1877.3.0 hash to fa403f7da5302d94.
  - &cpu {name: cpu, updateStrategy: ManualInPlaceUpdate, machineImageVersion: 1877.3.0}
  - &gpu {name: gpu, updateStrategy: ManualInPlaceUpdate, machineImageVersion: 1877.3.0}
  - &web {name: web, updateStrategy: AutoInPlaceUpdate, machineImageVersion: 1877.3.0}
  - &nothing {statusUpdate: null, operationUpdate: null, reconcileNeeded: null}
  - &needed {operationUpdate: null, reconcileNeeded: true}
  - &reconcile {operationUpdate: {operation: reconcile}, reconcileNeeded: true}
base:
  shoot:
    namespace: garden-dev
    name: fern
    seedName: eu-1
    generation: 4
    observedGeneration: 4
    lastOperationState: Succeeded
    kubernetes: {version: 1.33.2}
    pools: [*cpu]
    caRotation: {phase: Preparing}
  worker: {poolHashes: {hashes: {cpu: fa403f7da5302d94}}}
cases:
  - name: clears the list and asks for a reconcile when the last manual pool is done
    change: {shoot: {pendingManualPools: [cpu]}}
    outcome: APPLY ReconcileDue
    want: {statusUpdate: {pendingManualPools: null, removeInPlaceUpdates: true}, operationUpdate: {operation: reconcile}}
  - {name: asks again after the second write failed, outcome: APPLY ReconcileDue, want: {statusUpdate: null, operationUpdate: {operation: reconcile}}}
  - name: keeps the outdated pools in their order and adds none
    change: {shoot: {pools: [*cpu, *gpu, *web], pendingManualPools: [gpu, cpu, gone, web]}}
    outcome: APPLY ManualPoolsUpdated
    want: {statusUpdate: {pendingManualPools: [gpu], removeInPlaceUpdates: null}, operationUpdate: null, reconcileNeeded: null}
  - {name: stops while a manual pool is pending, change: {shoot: {pools: [*gpu], pendingManualPools: [gpu]}}, outcome: NONE ManualPoolsPending, want: *nothing}
  - name: keeps the status block for the auto list
    change: {shoot: {pendingManualPools: [cpu], pendingAutoPools: [web], caRotation: null}}
    outcome: APPLY ManualPoolsUpdated
    want: {statusUpdate: {pendingManualPools: null, removeInPlaceUpdates: null}}
  - {name: does not loop while Gardener has yet to observe the generation, change: {shoot: {generation: 5}}, outcome: WAIT ShootNotSettled, want: *needed}
  - {name: waits for a running operation, change: {shoot: {lastOperationState: Processing}}, outcome: WAIT ShootNotSettled, want: *needed}
  - name: writes the status while the annotation waits
    change: {shoot: {generation: 5, pendingManualPools: [cpu]}}
    outcome: APPLY ManualPoolsUpdated
    want: {statusUpdate: {removeInPlaceUpdates: true}, operationUpdate: null, reconcileNeeded: true}
  - {name: never overwrites another operation, change: {shoot: {operation: rotate-ssh-keypair}}, outcome: WAIT OtherOperationPending, want: *needed}
  - {name: overwrites a retry, change: {shoot: {operation: retry}}, outcome: APPLY ReconcileDue, want: *reconcile}
  - {name: sees a reconcile among several operations, change: {shoot: {operation: maintain;reconcile, generation: 5}}, outcome: NONE ReconcileAlreadyRequested, want: *needed}
  - name: waits for a rotation's own rollouts
    change: {shoot: {caRotation: {phase: WaitingForWorkersRollout, pendingRollouts: [{name: gpu}]}}}
    outcome: NONE NothingDue
    want: *nothing
  - name: is due once the service account key's rollouts are done
    change: {shoot: {caRotation: {phase: Prepared, pendingRollouts: [{name: gpu}]}, serviceAccountKeyRotation: {phase: WaitingForWorkersRollout}}}
    outcome: APPLY ReconcileDue
    want: *reconcile
  - {name: takes the due phases from the policy, settings: {duePhases: [Completing]}, outcome: NONE NothingDue, want: *nothing}
  - name: removes a force annotation that is left over
    change: {shoot: {caRotation: null, operation: force-in-place-update}}
    outcome: APPLY ForcedUpdateFinished
    want: {operationUpdate: {operation: null}, reconcileNeeded: null}
  - name: keeps it while an auto pool is outdated
    change: {shoot: {caRotation: null, operation: force-in-place-update, pools: [*cpu, *web]}, worker: {poolHashes: {hashes: {web: older}}}}
    outcome: NONE NothingDue
    want: *nothing
  - name: keeps it if the policy says so
    settings: {removeForceAnnotation: false}
    change: {shoot: {caRotation: null, operation: force-in-place-update}}
    outcome: NONE NothingDue
  - {name: leaves a Shoot that is being deleted, change: {shoot: {deleting: true}}, outcome: NONE ShootDeleting, want: *nothing}
  - {name: leaves another seed's Shoot, change: {seed: us-1}, outcome: NONE OtherSeed, want: *nothing}
  - {name: tells the empty seed from none, change: {seed: ""}, outcome: NONE OtherSeed}
  - {name: needs a Worker, change: {worker: null}, outcome: NONE NoWorker, want: *nothing}
  - {name: needs a hash map, change: {worker: {poolHashes: null}}, outcome: NONE NoPoolHashes, want: *nothing}
  - {name: takes an empty hash map for a map, change: {worker: {poolHashes: {hashes: null}}}, outcome: APPLY ReconcileDue}

  - name: hashes every part as Gardener does
    change:
      worker: {poolHashes: {hashes: {cpu: f54bcc46ccaf71c9}}}
      shoot:
        pendingManualPools: [cpu]
        pools: [{name: cpu, updateStrategy: ManualInPlaceUpdate, machineImageVersion: 1592.9.0, kubernetes: {version: v1.32-rc.1+b7}}]
        caRotation: {lastInitiationTime: "2026-05-05T00:00:00Z", pendingRollouts: [{name: cpu, lastInitiationTime: "2025-09-01T08:00:00.9+02:00"}]}
        serviceAccountKeyRotation: {lastInitiationTime: "2026-01-01T03:30:00Z"}
        kubernetes:
          kubelet:
            kubeReserved: {cpu: "0.3", memory: 1024Mi}
            systemReserved: {cpu: 200m, pid: 20k}
            evictionHard: {memoryAvailable: 1024Mi, nodeFsAvailable: 5%}
            cpuManagerPolicy: static
    outcome: APPLY ReconcileDue
  - name: lets a pool's empty kubelet hide the Shoot's
    change:
      shoot:
        pendingManualPools: [cpu]
        pools: [{name: cpu, updateStrategy: ManualInPlaceUpdate, machineImageVersion: 1877.3.0, kubernetes: {kubelet: {}}}]
        kubernetes: {kubelet: {cpuManagerPolicy: static}}
    outcome: APPLY ReconcileDue
  - {name: hashes an empty setting, change: {shoot: {pendingManualPools: [cpu], kubernetes: {kubelet: {cpuManagerPolicy: ""}}}}, outcome: NONE ManualPoolsPending}
  - {name: does not parse the version of a rolling pool, change: {shoot: {kubernetes: {version: latest}, pools: [{name: a}]}}, outcome: APPLY ReconcileDue}
  - name: names every bad field once, however many pools share it
    change: {shoot: {name: null, pools: [*cpu, *gpu], kubernetes: {version: 1.33.x, kubelet: {kubeReserved: {cpu: lots, pid: "1e999999999"}}}}}
    bad: [shoot.name, shoot.kubernetes.version, shoot.kubernetes.kubelet.kube_reserved.cpu, shoot.kubernetes.kubelet.kube_reserved.pid]
  - name: names the pool whose own version is bad
    change: {shoot: {pools: [*cpu, {name: web, updateStrategy: AutoInPlaceUpdate, kubernetes: {version: "1"}}]}}
    bad: ["shoot.pools[1].kubernetes.version"]
  - name: prunes the auto list from Gardener v1.154 on
    change: {shoot: {gardenerVersion: v1.154.0, caRotation: null, pools: [*web], pendingAutoPools: [web]}, worker: {poolHashes: {hashes: {web: fa403f7da5302d94}}}}
    outcome: APPLY AutoPoolsUpdated
    want: {statusUpdate: {finishedAutoPools: [web], removeInPlaceUpdates: true}, operationUpdate: null}
  - name: leaves the auto list to an older Gardener
    change: {shoot: {gardenerVersion: v1.153.9, caRotation: null, pools: [*web], pendingAutoPools: [web]}, worker: {poolHashes: {hashes: {web: fa403f7da5302d94}}}}
    outcome: NONE NothingDue
    want: *nothing
  - name: keeps an outdated auto pool listed, and the manual list as it is
    change: {shoot: {gardenerVersion: v0.0.0-master+abc, pools: [*gpu, *web], pendingManualPools: [gpu], pendingAutoPools: [gone, web]}}
    outcome: APPLY AutoPoolsUpdated
    want: {statusUpdate: {pendingManualPools: [gpu], finishedAutoPools: [gone], removeInPlaceUpdates: null}}
  - name: removes the force annotation with the last auto pool
    change:
      shoot: {gardenerVersion: v1.155.2, caRotation: null, operation: force-in-place-update, pools: [*web], pendingAutoPools: [web]}
      worker: {poolHashes: {hashes: {web: fa403f7da5302d94}}}
    outcome: APPLY ForcedUpdateFinished
    want: {statusUpdate: {removeInPlaceUpdates: true}, operationUpdate: {operation: null}}
  - name: does not keep the force annotation for an auto pool that the Worker has no hash for
    change: {shoot: {caRotation: null, operation: force-in-place-update, pools: [*cpu, *web]}}
    outcome: APPLY ForcedUpdateFinished
  - {name: asks for no reconcile of a confined Shoot, change: {shoot: {rolloutConfined: true}}, outcome: WAIT RolloutConfined, want: *needed}
  - name: keeps a pool listed that a deferred edit has removed
    change: {shoot: {rolloutConfined: true, pendingManualPools: [gone]}}
    outcome: NONE ManualPoolsPending
    want: *nothing
  - name: takes a finished pool off a confined Shoot's list, and writes nothing else
    change: {shoot: {rolloutConfined: true, pendingManualPools: [cpu]}}
    outcome: APPLY ManualPoolsUpdated
    want: {statusUpdate: {removeInPlaceUpdates: true}, operationUpdate: null, reconcileNeeded: true}
  - name: takes the caller's hash in place of its own
    change:
      shoot: {pendingManualPools: [cpu], pools: [{name: cpu, updateStrategy: ManualInPlaceUpdate, hash: theirs}]}
      worker: {poolHashes: {hashes: {cpu: theirs}}}
    outcome: APPLY ReconcileDue
  - name: takes a finished pool off a confined Shoot's list after its strategy has changed
    change:
      shoot: {rolloutConfined: true, caRotation: null, pools: [*web], pendingManualPools: [web]}
      worker: {poolHashes: {hashes: {web: fa403f7da5302d94}}}
    outcome: APPLY ManualPoolsUpdated
    want: {statusUpdate: {removeInPlaceUpdates: true}}
