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
  kind: ReplicaSet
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
changes:
- when: {before: {resource: pods/eviction}}
  object:
    apiVersion: v1
    kind: Pod
    metadata:
      labels:
        app: web
      name: web-late
    spec:
      containers:
      - image: app:1
        name: main
      nodeName: this-node
