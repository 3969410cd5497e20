# Status and scale are applied apart from the object.
- object:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: d}
    spec: {replicas: 0, selector: {matchLabels: {app: d}}, template: {metadata: {labels: {app: d}}, spec: {schedulerName: none, containers: [{name: main, image: "app:1"}]}}}
  untyped: true
- {name: status of nothing, apply: {status: {collisionCount: 1}}, subresource: status, manager: s}
- {name: status in the main resource, apply: {status: {collisionCount: 1}}, manager: m, show: [status], owners: true}
- {name: status, settle: true, apply: {spec.replicas: 5, status: {collisionCount: 2}}, subresource: status, manager: s, show: [spec.replicas, status.collisionCount], owners: true}
- {name: status conflict, apply: {spec: null, status: {collisionCount: 3}}, subresource: status, manager: t}
- {name: scale conflict, apply: {apiVersion: autoscaling/v1, kind: Scale, spec: {replicas: 2}}, subresource: scale, manager: hpa}
- {name: scale by force, apply: {apiVersion: autoscaling/v1, kind: Scale, spec: {replicas: 2}}, subresource: scale, manager: hpa, force: true, show: [kind, spec]}
- {name: afterwards, get: true, show: [spec.replicas], owners: true}
- {name: conflict with the scale, apply: {}, manager: m}
