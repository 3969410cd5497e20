# A real StatefulSet with no grace period can run two pods of one name, and nobody who deletes one is to blame.
kind: Scenario
version: 1
seed: 1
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
        terminationGracePeriodSeconds: 0
scripts:
- pods: app=db
  stopsAfter: never
changes:
- object:
    apiVersion: apps/v1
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
          - image: app:2
            name: main
