# Pruning and defaults.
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
        subresources: {status: {}}
        schema:
          openAPIV3Schema:
            type: object
            properties:
              spec:
                type: object
                properties:
                  size: {type: integer, default: 3}
                  color: {type: string}
                  note: {type: string, nullable: true}
                  parts: {type: array, items: {type: object, properties: {name: {type: string}, count: {type: integer, default: 1}}}}
                  free: {type: object, x-kubernetes-preserve-unknown-fields: true}
                  inner: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
              status: {type: object, default: {}, properties: {phase: {type: string, default: New}}}
- {name: define, create: {}}
- {settle: true, object: {apiVersion: $NS.example.com/v1, kind: Widget, metadata: {name: w}, spec: {size: 1}}}
- {name: defaults, try: {spec: {parts: [{name: a}]}}, show: [spec]}
- {name: no spec, try: {spec: null}, show: [spec]}
- {name: unknown fields, try: {other: 1, spec.other: 2, spec.parts: [{other: 3}], spec.free: {other: 4}}, show: [other, spec]}
- {name: ignored, try: {spec.other: 2}, validation: Ignore, show: [spec]}
- {name: strict, try: {spec.other: 2}, validation: Strict}
- {name: nulls, try: {spec: {size: null, color: null, note: null}}, show: [spec]}
- {name: embedded, try: {spec.inner: {apiVersion: v1, kind: Pod, metadata: {name: a, other: 1}}}, show: [spec.inner]}
- {name: embedded without a kind, try: {spec.inner: {a: b}}}
- {name: create, create: {status: {phase: Old}}, show: [status]}
- {name: a pruned change is none, update: {spec.other: 1}, show: [metadata.generation]}
- {name: patch, patch: {spec: {other: 1, size: null}}, show: [spec]}
- {name: strict patch, patch: {spec: {other: 1}}, validation: Strict, brief: true}
- object: {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.$NS.example.com}}
- {name: a new default, update: {spec.versions.0.schema.openAPIV3Schema.properties.spec.properties.color.default: red}}
- {settle: true, object: {apiVersion: $NS.example.com/v1, kind: Widget, metadata: {name: w}, spec: {size: 1}}}
- {name: shows on reading, get: true, show: [spec, metadata.generation]}
