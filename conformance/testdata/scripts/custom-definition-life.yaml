# A CRD is defaulted, established, and takes its objects with it when it goes.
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
- {name: create, create: {}, show: [metadata.generation, spec, status]}
- {name: established, settle: true, get: true, show: [status]}
- {name: add a short name, patch: {spec: {names: {shortNames: [wd]}}}, show: [metadata.generation]}
- {name: accepted, settle: true, get: true, show: [status.acceptedNames]}
- {settle: true, object: {apiVersion: $NS.example.com/v1, kind: Widget, metadata: {name: w}, spec: {size: 1}}}
- {name: an object, create: {metadata.finalizers: [example.com/hold]}}
- {name: another, create: {metadata.name: x}}
- &crd {object: {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.$NS.example.com}}}
- {name: delete, delete: {}}
- {name: held, settle: true, get: true, show: [metadata.finalizers, metadata.generation, status.conditions.2]}
- {settle: true, object: {apiVersion: $NS.example.com/v1, kind: Widget, metadata: {name: w}, spec: {size: 1}}}
- {name: the held one, get: true, show: [metadata.deletionTimestamp]}
- {name: the other, target: x, get: true}
- {name: create meanwhile, try: {metadata.name: z}}
- {name: release, target: w, patch: {metadata: {finalizers: null}}}
- {settle: true}
- {settle: true}
- {settle: true}
- {name: the kind has gone, get: true, brief: true}
- *crd
- {name: the CRD has gone, get: true}
