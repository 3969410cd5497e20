# CEL rules, transition rules among them.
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
            x-kubernetes-validations: [{rule: "!self.metadata.name.startsWith('x')"}]
            properties:
              spec:
                type: object
                required: [size]
                x-kubernetes-validations:
                - {rule: "!has(self.limit) || self.size <= self.limit", message: size exceeds the limit, fieldPath: .size}
                - {rule: "self.size != 13", messageExpression: "'size is ' + (self.size == 13 ? 'unlucky' : 'fine')", reason: FieldValueForbidden}
                properties:
                  size: {type: integer}
                  limit: {type: integer}
                  memory: {type: string, maxLength: 10, x-kubernetes-validations: [{rule: "isQuantity(self)"}]}
                  class: {type: string, maxLength: 10, x-kubernetes-validations: [{rule: "self == oldSelf", message: is immutable}]}
              status: {type: object, properties: {count: {type: integer, x-kubernetes-validations: [{rule: "self >= oldSelf", message: only grows}]}}}
- {name: define, create: {}}
- {settle: true, object: {apiVersion: $NS.example.com/v1, kind: Widget, metadata: {name: w}, spec: {size: 1}}}
- {name: a field path, try: {spec.limit: 0}}
- {name: a message expression, try: {spec.size: 13}}
- {name: the name, try: {metadata.name: xy}}
- {name: a library function, try: {spec.memory: lots}}
- {name: rules are skipped, try: {spec: {}}}
- {name: create, create: {spec.class: a, spec.memory: 1Gi}}
- {name: transition, update: {spec.class: b}}
- {name: by apply, apply: {spec.class: b}, force: true}
- {name: status, update: {status.count: 2}, subresource: status}
- {name: status transition, update: {status.count: 1}, subresource: status}
