# Custom objects without subresources: everything but metadata is content.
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
- {name: define, create: {}}
- {settle: true, object: {apiVersion: $NS.example.com/v1, kind: Widget, metadata: {name: w}, spec: {size: 1}}}
- {name: create, create: {status: {ready: false}, extra: [1, 2.5, null]}, show: [.]}
- {name: again, create: {}}
- {name: odd name, try: {metadata.name: A}}
- {name: other kind, try: {kind: Gadget}}
- {name: other version, try: {apiVersion: $NS.example.com/v2, spec: null}}
- {name: unknown metadata, try: {metadata.foo: 1}, show: [metadata.foo]}
- {name: malformed metadata, try: {metadata.labels: {a: 1}}, brief: true}
- {name: a bare finalizer, try: {metadata.finalizers: [hold]}}
- {name: a dotted finalizer, try: {metadata.finalizers: [hold.example.com]}}
- {name: label, update: {metadata.labels: {a: b}}, show: [metadata.generation]}
- {name: status counts, update: {status.ready: true}, show: [metadata.generation, status]}
- {name: no version, update: {metadata.resourceVersion: null}}
- {name: other UID, update: {metadata.uid: 00000000-0000-4000-8000-000000000000}}
- {name: merge patch, patch: {spec: {size: 2}}, show: [metadata.generation, spec]}
- {name: JSON patch, patch: [{op: remove, path: /extra}], type: json, show: [extra]}
- {name: a whole number with a point, patch: '[{"op":"add","path":"/spec/ratio","value":1.0}]', type: json, show: [metadata.generation]}
- {name: is no change afterwards, patch: {}, show: [metadata.generation]}
- {name: strategic patch, patch: {}, type: strategic}
- {name: no status, patch: {}, subresource: status}
- {name: no scale, patch: {}, subresource: scale}
- {name: delete, delete: {}}
- {name: absent, get: true}
