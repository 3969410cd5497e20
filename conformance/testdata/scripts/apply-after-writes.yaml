# The first apply meets the managers of all the writes before it.
- object:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: d}
    spec: {replicas: 0, selector: {matchLabels: {app: d}}, template: {metadata: {labels: {app: d}}, spec: {schedulerName: none, containers: [{name: main, image: "app:1"}]}}}
- {name: create, create: {}, manager: creator}
- {name: label, settle: true, patch: {metadata: {labels: {a: b}}}, manager: labeller}
- {name: scale, patch: {spec: {replicas: 1}}, subresource: scale, manager: scaler}
- {name: image, settle: true, apply: {spec.replicas: null, spec.template.spec.containers.0.image: "app:2"}, manager: m}
- {name: label, apply: {spec.replicas: null, metadata.labels: {a: c}}, manager: m}
- {name: replicas, apply: {}, manager: m}
- {name: the controller's annotation, apply: {spec.replicas: null, metadata.annotations: {deployment.kubernetes.io/revision: "7"}}, manager: m}
- {name: the same values, apply: {spec.replicas: null}, manager: m, owners: true}
