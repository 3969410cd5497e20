# The status and scale of a custom kind.
- object:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: widgets.$NS.example.com}
    spec:
      group: $NS.example.com
      scope: Namespaced
      names: {plural: widgets, kind: Widget}
      versions:
      - name: v1
        served: true
        storage: true
        schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
        subresources:
          status: {}
          scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size, labelSelectorPath: .status.selector}
- {name: define, create: {}}
- {settle: true, object: {apiVersion: $NS.example.com/v1, kind: Widget, metadata: {name: w}, spec: {size: 1}}}
- {name: create drops the status, create: {status: {size: 9}}, show: [status]}
- {name: update ignores it, update: {status: {size: 9}}, show: [status, metadata.generation]}
- {name: status, update: {status: {size: 1, selector: a=b}, spec.size: 7, metadata.labels: {a: b}}, subresource: status, show: [spec, status, metadata.labels, metadata.generation]}
- {name: status without a version, update: {metadata.resourceVersion: null}, subresource: status}
- {name: update keeps it, update: {status: null, spec.size: 2}, show: [status, metadata.generation]}
- {name: scale, patch: {spec: {replicas: 3}}, subresource: scale, show: [.]}
- {name: scaled, get: true, show: [spec, metadata.generation]}
- {name: negative scale, patch: {spec: {replicas: -1}}, subresource: scale}
- {name: negative size, update: {spec.size: -1}}
- {name: not a number, update: {spec.size: many}}
- {name: negative status, update: {status.size: -1}, subresource: status}
- {name: remove the status, update: {status: null}, subresource: status, show: [status]}
