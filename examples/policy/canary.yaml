# yaml-language-server: $schema=../../policy/policy.schema.json
apiVersion: verdict/v1
kind: Policy
serial: 1
overrides:
  - name: canary
    selector: {matchLabels: {stage: canary}}
    sidecar: {mode: container}
