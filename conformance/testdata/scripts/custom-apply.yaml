# Server-side apply follows a CRD's list and map types.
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
                  plain: {type: array, items: {type: string}}
                  tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}
                  whole: {type: object, x-kubernetes-map-type: atomic, additionalProperties: {type: string}}
              status:
                type: object
                properties:
                  conditions: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [type], items: {type: object, required: [type], properties: {type: {type: string}, status: {type: string}}}}
- {name: define, create: {}}
- {settle: true, object: {apiVersion: $NS.example.com/v1, kind: Widget, metadata: {name: w}, spec: {size: 1}}}
- {name: create, apply: {spec: {plain: [a], tags: [a], whole: {a: b}}, metadata.finalizers: [example.com/a]}, manager: one, show: [spec], owners: true}
- {name: a plain list, apply: {spec: {plain: [b]}}, manager: two}
- {name: an atomic map, apply: {spec: {whole: {c: d}}}, manager: two}
- {name: sets, apply: {spec: {tags: [b], size: 4}, metadata.finalizers: [example.com/b]}, manager: two, show: [spec, metadata.finalizers], owners: true}
- {name: unknown field, apply: {spec: {other: 1}}, manager: two}
- {name: a condition, apply: {spec: null, status.conditions: [{type: A, status: "True"}]}, subresource: status, manager: a}
- {name: another, apply: {spec: null, status.conditions: [{type: B, status: "True"}]}, subresource: status, manager: b, show: [status], owners: true}
- {name: let go, apply: {spec: null}, manager: two, show: [spec]}
- {name: let go of all, apply: {spec: null}, manager: one, show: [spec, metadata.finalizers]}
