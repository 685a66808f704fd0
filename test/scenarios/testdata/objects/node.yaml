apiVersion: v1
kind: Node
