# The versions of a kind share their objects.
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
      - {name: v1beta1, served: true, storage: false, deprecated: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}}}}}}}
      - {name: v1alpha1, served: false, storage: false, schema: {openAPIV3Schema: {type: object}}}
- {name: define, create: {}}
- {settle: true, object: {apiVersion: $NS.example.com/v1, kind: Widget, metadata: {name: w}, spec: {size: 1}}}
- {name: create, apply: {spec.color: red}, manager: new}
- object: {apiVersion: $NS.example.com/v1beta1, kind: Widget, metadata: {name: w}, spec: {size: 2}}
- {name: the old version, get: true, show: [apiVersion, spec]}
- {name: conflict across versions, apply: {}, manager: old}
- {name: patch it, patch: {spec: {size: 3}}, show: [apiVersion, spec]}
- object: {apiVersion: $NS.example.com/v1alpha1, kind: Widget, metadata: {name: w}}
- {name: not served, get: true, brief: true}
- object: {apiVersion: $NS.example.com/v1, kind: Widget, metadata: {name: w}}
- {name: the new version, get: true, show: [apiVersion, spec]}
