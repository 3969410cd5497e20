kind: Scenario
version: 1
seed: 1
node: node-1
objects:
- apiVersion: v1
  kind: Node
  metadata:
    name: node-1
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    name: db
  spec:
    selector:
      matchLabels:
        app: db
    template:
      metadata:
        labels:
          app: db
      spec:
        containers:
        - image: app:1
          name: main
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    name: db
  spec:
    maxUnavailable: 0%
    selector:
      matchLabels:
        app: db
changes:
- when: {after: 100ms}
  delete: true
  object:
    apiVersion: v1
    kind: Pod
    metadata:
      name: db-0
