shared:
  - &old {version: 4.20.9, image: "r:4.20.9"}
  - &new {version: 4.21.5, image: "r:4.21.5"}
  - &completed {state: Completed, version: 4.20.9, image: "r:4.20.9", completionTime: "2026-01-01T00:00:00Z"}
  - &partial {state: Partial, version: 4.21.5, image: "r:4.21.5"}
  - &upgrading {desired: *new, history: [*partial, *completed]}
  - &found {outcome: GRAPH_OUTCOME_FOUND, payload: "r:pin"}
  - &rejected {release: *old, conditions: [{type: VersionResolved, status: "False", reason: ResolutionFailed}]}
  - &skewed {conditions: [{status: "True"}, {type: SupportedVersionSkew, status: "False", reason: UnsupportedSkew}]}
  - &inSkew {conditions: [{type: VersionResolved, status: "True", reason: VersionResolved}, {type: SupportedVersionSkew, status: "True", reason: AsExpected}]}
base:
  nodeClass: {name: default, current: *old}
  controlPlane: {namespace: clusters-a, networkType: OVNKubernetes, versionStatus: *upgrading}
  graph: *found
cases:
  - name: keeps the completed release while an upgrade is rolling out
    change: {nodeClaims: [c1]}
    outcome: NONE CompletedRelease, NONE CompletedRelease
    want:
      release: *old
      conditions: [{type: VersionResolved, status: "True", reason: VersionNotSpecified}, {type: SupportedVersionSkew, status: "True", reason: VersionNotSpecified}]
      nodeClaims: [{release: *old, replaced: null, decision: {subject: {kind: NodeClaim, name: c1, cluster: clusters-a}}}]
  - name: moves, and replaces the claims, once the upgrade has completed
    change: {nodeClaims: [c1], controlPlane: {versionStatus: {history: [{state: Completed, version: 4.21.5, image: "r:4.21.5", completionTime: "2026-02-01T00:00:00Z"}, *completed]}}}
    outcome: APPLY CompletedRelease, APPLY CompletedRelease
    want: {release: *new, nodeClaims: [{release: *new, replaced: true}]}
  - {name: does not go back from an upgrade that it already runs, change: {nodeClass: {current: *new}}, outcome: NONE AlreadyOnUpgrade, want: {release: *new}}
  - name: prefers a completed entry that has a time
    change: {controlPlane: {versionStatus: {history: [{state: Completed, version: 4.21.5, image: "r:4.21.5"}, *completed]}}}
    outcome: NONE CompletedRelease
    want: {release: *old}
  - name: gives a tie to the earlier position
    change: {controlPlane: {versionStatus: {history: [{state: Completed, version: 4.21.5, image: "r:4.21.5", completionTime: "2026-01-01T00:00:00Z"}, *completed]}}}
    outcome: APPLY CompletedRelease
    want: {release: *new}
  - {name: follows a first install, change: {controlPlane: {versionStatus: {history: [*partial]}}}, outcome: APPLY FirstInstall, want: {release: *new}}
  - name: gives a new class the desired release while the history is empty
    change: {nodeClass: {current: null}, controlPlane: {versionStatus: {history: null}}}
    outcome: APPLY DesiredRelease
    want: {release: *new}
  - name: keeps what a class has while the history is empty
    change: {controlPlane: {versionStatus: {history: null}}}
    outcome: WAIT NoReleaseHistory
    want: {release: *old, conditions: null, decision: {retryAfter: 5s}}
  - name: never erases the image for an entry that has none
    change: {controlPlane: {versionStatus: {history: [{state: Completed, version: 4.21.5}]}}}
    outcome: WAIT NoReleaseHistory
    want: {release: *old}
  - {name: waits without a control plane, change: {controlPlane: null, nodeClass: {current: null}}, outcome: WAIT NoReleaseHistory, want: {release: null}}
  - name: can wait for the control plane's own history instead
    settings: {history: controlPlaneVersion}
    change: {controlPlane: {controlPlaneVersion: {history: [{state: Completed, version: 4.21.5, image: "r:4.21.5"}]}}}
    outcome: APPLY CompletedRelease
    want: {release: *new}

  - name: holds node configuration during an upgrade
    change: {controlPlane: {controlPlaneVersion: *upgrading, upgradeAge: 5399s}}
    outcome: NONE CompletedRelease
    want: {holdNodeConfiguration: true, holdExpired: null}
  - name: ends the hold at ninety minutes, before the token expires
    change: {controlPlane: {controlPlaneVersion: *upgrading, upgradeAge: 5400s}}
    outcome: NONE CompletedRelease
    want: {holdNodeConfiguration: null, holdExpired: true}
  - name: takes the hold's limit from the policy
    settings: {holdLimit: 10m}
    change: {controlPlane: {controlPlaneVersion: *upgrading, upgradeAge: 600s}}
    outcome: NONE CompletedRelease
    want: {holdExpired: true}
  - name: holds nothing during a first install
    change: {controlPlane: {controlPlaneVersion: {desired: *new, history: [*partial]}}}
    outcome: NONE CompletedRelease
    want: {holdNodeConfiguration: null}
  - name: does not hold a pinned class
    change: {nodeClass: {pinnedVersion: 4.20.10}, controlPlane: {controlPlaneVersion: *upgrading}}
    outcome: APPLY PinResolved
    want: {holdNodeConfiguration: null, release: {version: 4.20.10, image: "r:pin"}}

  - {name: allows a patch downgrade, change: {nodeClass: {pinnedVersion: 4.20.1}}, outcome: APPLY PinResolved, want: *inSkew}
  - {name: allows three minors behind, change: {nodeClass: {pinnedVersion: 4.18.0, current: null}}, outcome: APPLY PinResolved, want: *inSkew}
  - {name: reports four minors behind and does not block, change: {nodeClass: {pinnedVersion: 4.17.0, current: null}}, outcome: APPLY PinResolved, want: *skewed}
  - {name: reports a patch above the control plane, change: {nodeClass: {pinnedVersion: 4.21.6}}, outcome: APPLY PinResolved, want: *skewed}
  - {name: takes the skew from the policy, settings: {maxSkew: 0}, change: {nodeClass: {pinnedVersion: 4.20.1}}, outcome: APPLY PinResolved, want: *skewed}
  - name: counts 5.0 as the minor after 4.22
    change: {nodeClass: {pinnedVersion: 4.20.1}, controlPlane: {versionStatus: {desired: {version: 5.0.3}}}}
    outcome: APPLY PinResolved
    want: *inSkew
  - {name: rejects a minor downgrade and keeps the release, change: {nodeClass: {pinnedVersion: 4.19.3}}, outcome: REJECT MinorDowngrade, want: *rejected}
  - {name: rejects a pin that is not strict semver, change: {nodeClass: {pinnedVersion: v4.20.1}}, outcome: REJECT InvalidVersion, want: *rejected}
  - {name: rejects another major, change: {nodeClass: {pinnedVersion: 6.0.0}}, outcome: REJECT InvalidVersion, want: *rejected}
  - {name: rejects a minor above the control plane's, change: {nodeClass: {pinnedVersion: 4.22.0}}, outcome: REJECT AboveControlPlane, want: *rejected}
  - {name: does not let a huge minor wrap around, change: {nodeClass: {pinnedVersion: 5.18446744073709551613.0}}, outcome: REJECT AboveControlPlane}
  - name: rejects a version newer than the newest supported
    change: {nodeClass: {pinnedVersion: 5.2.0}, controlPlane: {versionStatus: {desired: {version: 5.2.0}}}}
    outcome: REJECT VersionTooNew
  - name: takes the newest version from the policy
    settings: {newestVersion: "5.2"}
    change: {nodeClass: {pinnedVersion: 5.2.0}, controlPlane: {versionStatus: {desired: {version: 5.2.0}}}}
    outcome: APPLY PinResolved
  - {name: rejects a version older than the oldest supported, change: {nodeClass: {pinnedVersion: 4.13.0, current: null}}, outcome: REJECT VersionTooOld}
  - {name: takes the oldest version from the policy, settings: {oldestVersion: "4.21"}, change: {nodeClass: {pinnedVersion: 4.20.1}}, outcome: REJECT VersionTooOld}
  - name: lets the annotation lift the oldest version
    change: {nodeClass: {pinnedVersion: 4.13.0, current: null}, controlPlane: {skipReleaseValidation: true}}
    outcome: APPLY PinResolved
  - name: never goes below 4.8.0
    change: {nodeClass: {pinnedVersion: 4.8.0-rc.1, current: null}, controlPlane: {skipReleaseValidation: true, networkType: Other}}
    outcome: REJECT VersionTooOld
  - {name: allows no minor upgrade on OpenShiftSDN, change: {nodeClass: {pinnedVersion: 4.21.0}, controlPlane: {networkType: OpenShiftSDN}}, outcome: REJECT NetworkTypeUnsupported}
  - name: allows no new class above 4.10 on OpenShiftSDN
    change: {nodeClass: {pinnedVersion: 4.20.1, current: null}, controlPlane: {networkType: OpenShiftSDN}}
    outcome: REJECT NetworkTypeUnsupported
  - name: allows one on PowerVS
    change: {nodeClass: {pinnedVersion: 4.20.1, current: null}, controlPlane: {networkType: OpenShiftSDN, platform: PowerVS}}
    outcome: APPLY PinResolved
  - name: needs 4.11 on OVNKubernetes
    change: {nodeClass: {pinnedVersion: 4.10.0, current: null}, controlPlane: {skipReleaseValidation: true}}
    outcome: REJECT NetworkTypeUnsupported
  - {name: rejects a pin that the graph lacks, change: {nodeClass: {pinnedVersion: 4.20.1}, graph: {outcome: GRAPH_OUTCOME_NOT_FOUND}}, outcome: REJECT NotInGraph, want: *rejected}
  - {name: rejects a pin whose payload is empty, change: {nodeClass: {pinnedVersion: 4.20.1}, graph: {payload: null}}, outcome: REJECT NotInGraph}
  - {name: keeps a pin that it runs through a graph outage, change: {nodeClass: {pinnedVersion: 4.20.9}, graph: null}, outcome: NONE PinKeptWithoutGraph, want: {release: *old}}
  - name: waits with a new pin through a graph outage
    change: {nodeClass: {pinnedVersion: 4.20.1}, graph: {outcome: GRAPH_OUTCOME_UNAVAILABLE}}
    outcome: WAIT GraphUnavailable
    want: {release: *old, conditions: null}
  - name: waits with a pin until the control plane has a version
    change: {nodeClass: {pinnedVersion: 4.20.1}, controlPlane: {versionStatus: null}}
    outcome: WAIT ControlPlaneVersionUnknown
  - {name: needs names, change: {nodeClass: null, nodeClaims: [""]}, bad: [node_class.name, "node_claims[0]"]}
  - name: holds from the moment that the spec asks for an upgrade
    change: {controlPlane: {requestedImage: "r:4.21.5", versionStatus: {desired: *old, history: [*completed]}}}
    outcome: NONE CompletedRelease
    want: {holdNodeConfiguration: true, holdLimit: 5400s}
  - name: goes on holding after the control plane's own history has completed
    change:
      controlPlane:
        requestedImage: "r:4.21.5"
        controlPlaneVersion: {desired: *new, history: [{state: Completed, version: 4.21.5, image: "r:4.21.5"}, *completed]}
    outcome: NONE CompletedRelease
    want: {holdNodeConfiguration: true}
  - name: ends the hold with the move to the requested release
    change: {controlPlane: {requestedImage: "r:4.21.5", versionStatus: {history: [{state: Completed, version: 4.21.5, image: "r:4.21.5"}]}}}
    outcome: APPLY CompletedRelease
    want: {holdNodeConfiguration: null, holdExpired: null}
  - name: ends the hold for a requested release at the limit
    change: {controlPlane: {requestedImage: "r:4.21.5", upgradeAge: 5400s}}
    outcome: NONE CompletedRelease
    want: {holdNodeConfiguration: null, holdExpired: true}
  - name: tells a new pinned class why the graph could not be read
    change: {nodeClass: {pinnedVersion: 4.21.2, current: null}, graph: {outcome: GRAPH_OUTCOME_UNAVAILABLE, failure: refused, channel: fast-4.21, architecture: multi}}
    outcome: WAIT GraphUnavailable
    want:
      conditions:
        - type: VersionResolved
          status: "False"
          reason: ResolutionFailed
          message: "pin 4.21.2 needs the release graph for channel fast-4.21 and architecture multi, which could not be read: refused"
  - name: leaves a running class ready while the graph cannot be read
    change: {nodeClass: {pinnedVersion: 4.21.2}, graph: {outcome: GRAPH_OUTCOME_UNAVAILABLE, failure: refused}}
    outcome: WAIT GraphUnavailable
    want: {release: *old, conditions: null}
  - name: keeps a pin that the class runs when the graph is empty
    change: {nodeClass: {pinnedVersion: 4.20.9}, graph: {outcome: GRAPH_OUTCOME_EMPTY, payload: null}}
    outcome: NONE PinKeptWithoutGraph
    want: {release: *old}
  - name: names the channel and the architecture of an empty graph that lacks a new pin
    change: {nodeClass: {pinnedVersion: 4.21.2}, graph: {outcome: GRAPH_OUTCOME_EMPTY, payload: null, channel: fsat-4.21, architecture: multi}}
    outcome: REJECT NotInGraph
    want:
      decision:
        message: the release graph for channel fsat-4.21 and architecture multi is empty, so it has no image for 4.21.2; check the channel and the mirror
  - name: does not hold an idle cluster whose spec has a tag
    change:
      nodeClass: {current: &digest {version: 4.20.9, image: "mirror/r@sha256:aa"}}
      controlPlane:
        requestedImage: "r:4.20.9"
        versionStatus: &settled {desired: *digest, history: [{state: Completed, version: 4.20.9, image: "mirror/r@sha256:aa"}]}
    outcome: NONE CompletedRelease
    want: {holdNodeConfiguration: null}
  - name: does not hold an idle cluster whose status names a mirror
    change: {nodeClass: {current: *digest}, controlPlane: {requestedImage: "r@sha256:aa", specUnobserved: true, versionStatus: *settled}}
    outcome: NONE CompletedRelease
    want: {holdNodeConfiguration: null}
  - name: holds for another digest
    change: {nodeClass: {current: *digest}, controlPlane: {requestedImage: "r@sha256:bb", versionStatus: *settled}}
    outcome: NONE CompletedRelease
    want: {holdNodeConfiguration: true}
  - name: holds for a tag that the control plane has not seen yet
    change: {nodeClass: {current: *digest}, controlPlane: {requestedImage: "r:4.21.5", specUnobserved: true, versionStatus: *settled}}
    outcome: NONE CompletedRelease
    want: {holdNodeConfiguration: true}
  - name: holds for a tag that the control plane has already reached
    change:
      nodeClass: {current: *digest}
      controlPlane:
        requestedImage: "r:4.21.5"
        versionStatus: *settled
        controlPlaneVersion: {desired: *new, history: [{state: Completed, version: 4.21.5, image: "r:4.21.5"}]}
    outcome: NONE CompletedRelease
    want: {holdNodeConfiguration: true}
