# What is wrong with a CRD.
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
- {name: valid, try: {}}
- {name: other name, try: {metadata.name: gadgets.$NS.example.com}}
- {name: group without a dot, try: {metadata.name: widgets.example, spec.group: example}}
- {name: no kind, try: {spec.names.kind: null}}
- {name: unknown scope, try: {spec.scope: Other}}
- {name: no storage version, try: {spec.versions.0.storage: false}, brief: true}
- {name: no schema, try: {spec.versions.0.schema: null}}
- {name: not structural, try: {spec.versions.0.schema.openAPIV3Schema: {type: object, properties: {a: {}}}}}
- {name: a default of the wrong type, try: {spec.versions.0.schema.openAPIV3Schema: {type: object, properties: {a: {type: integer, default: x}}}}}
- {name: a rule that does not compile, try: {spec.versions.0.schema.openAPIV3Schema: {type: object, x-kubernetes-validations: [{rule: self.absent > 1}]}}, brief: true}
- {name: a protected group, try: {metadata.name: widgets.x.k8s.io, spec.group: x.k8s.io}}
- {name: create, create: {}}
- {name: change the scope, settle: true, update: {spec.scope: Cluster}}
- {name: drop the stored version, update: {spec.versions.0.name: v2}}
- {name: the same kind again, create: {metadata.name: gadgets.$NS.example.com, spec.names: {plural: gadgets, singular: gadget, kind: Widget, listKind: GadgetList}}}
- {name: it is not established, settle: true, get: true, show: [status.conditions]}
- {name: a kind with a short name, create: {metadata.name: things.$NS.example.com, spec.names: {plural: things, kind: Thing, shortNames: [x]}}}
- {name: take that name, settle: true, target: widgets.$NS.example.com, patch: {spec: {names: {shortNames: [x]}}}}
- {name: it stays established, settle: true, get: true, show: [status.conditions, status.acceptedNames]}
- {name: the other is untouched, target: things.$NS.example.com, get: true, show: [status.conditions]}
- object: {apiVersion: $NS.example.com/v1, kind: Widget, metadata: {name: w}}
- {name: and is still served, try: {}}
