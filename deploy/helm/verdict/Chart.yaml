apiVersion: v2
name: verdict
description: A decision service for Kubernetes operators
type: application
version: 0.1.0
kubeVersion: ">=1.25.0-0"
