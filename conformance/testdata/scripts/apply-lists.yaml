# Lists merge by key, as sets, or as a whole.
- object:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: d, finalizers: [example.com/a]}
    spec:
      replicas: 0
      selector: {matchLabels: {app: d}}
      template: {metadata: {labels: {app: d}}, spec: {containers: [{name: main, image: "app:1", args: [a], ports: [{containerPort: 80}]}]}}
- {name: create, apply: {}, manager: one, owners: true}
- {name: the same again, apply: {}, manager: one, show: [metadata.generation]}
- name: another container and finalizer
  apply: {metadata.finalizers: [example.com/b], spec: {template: {spec: {containers: [{name: side, image: "side:1"}]}}}}
  manager: two
  show: [metadata.finalizers, spec.template.spec.containers]
  owners: true
- {name: an atomic list, apply: {metadata.finalizers: null, spec: {template: {spec: {containers: [{name: main, args: [a, b]}]}}}}, manager: three}
- {name: a repeated key, apply: {spec.template.spec.containers.1: {name: main, image: x}}, manager: one}
- {name: no key, apply: {spec.template.spec.containers.1: {image: x}}, manager: one, brief: true}
- {name: the container goes with its manager, apply: {metadata.finalizers: null, spec: null}, manager: two, show: [metadata.finalizers, spec.template.spec.containers]}
- {name: a dropped field gets its default, apply: {metadata.finalizers: null, spec.replicas: null}, manager: one, dryRun: true, show: [spec.replicas]}
- {name: release, apply: {metadata.finalizers: null}, manager: one, show: [metadata.finalizers]}
