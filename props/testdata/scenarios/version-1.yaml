# Every field of version 1. Later releases must read this file as it is: never edit it.
kind: Scenario
version: 1
seed: 18446744073709551615
node: node-1
objects:
- apiVersion: v1
  kind: Node
  metadata:
    name: node-1
  status:
    capacity:
      cpu: "4"
      memory: 8Gi
      pods: "20"
- apiVersion: v1
  kind: Node
  metadata:
    name: node-2
  status:
    capacity:
      cpu: "4"
      memory: 8Gi
      pods: "20"
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: web
  spec:
    replicas: 2
    selector:
      matchLabels:
        app: web
    template:
      metadata:
        labels:
          app: web
      spec:
        containers:
        - image: example.com/web:1
          name: main
scripts:
- pods: app=web
  container: main
  startsAfter: 2s
  readyAfter: 3s
  preStopTakes: 4s
  stopsAfter: never
- pods: app=other
  exitsAfter: 1m30s
  exitCode: 3
  crashes: 2
  unpullable: true
changes:
- when: {after: 1s, vacated: app=other, before: {verbs: [create], resource: pods/eviction}}
  object:
    apiVersion: v1
    data:
      text: "yes"
    kind: ConfigMap
    metadata:
      name: settings
- when: {after: 5s}
  delete: true
  object:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
faults:
- kind: StaleReads
  calls: {verbs: [get, list], resource: pods, namespace: default, name: web, cacheable: true,
    skip: 1, times: 2, chance: 0.5}
  delay: 500ms
  for: 10s
- kind: KubeletDown
  target: node-2
  when: {after: 2s}
  for: never
