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
  kind: Deployment
  metadata:
    name: web
  spec:
    selector:
      matchLabels:
        app: web
    template:
      metadata:
        labels:
          app: web
      spec:
        containers:
        - image: app:1
          name: main
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: worker
  spec:
    selector:
      matchLabels:
        app: worker
    template:
      metadata:
        labels:
          app: worker
      spec:
        containers:
        - image: app:1
          name: main
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    name: web
  spec:
    maxUnavailable: 0%
    selector:
      matchLabels:
        app: web
changes:
- when: {vacated: app=worker}
  delete: true
  object:
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata:
      name: web
    spec:
      maxUnavailable: 0%
      selector:
        matchLabels:
          app: web
faults:
- kind: Conflict
  calls: {resource: pods/eviction, name: worker-5c6f8767df-867xw, times: 1}
