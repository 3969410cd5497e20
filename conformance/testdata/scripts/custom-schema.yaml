# OpenAPI validation, which lets an update keep what was wrong before.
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
                required: [size]
                properties:
                  size: {type: integer, minimum: 1, maximum: 9}
                  color: {type: string, enum: [red, blue]}
                  code: {type: string, pattern: "^[a-z]+$", maxLength: 3}
                  when: {type: string, format: date-time}
                  port: {x-kubernetes-int-or-string: true}
                  tags: {type: array, maxItems: 2, x-kubernetes-list-type: set, items: {type: string}}
                  parts: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], items: {type: object, required: [name], properties: {name: {type: string}}}}
              status: {type: object, properties: {count: {type: integer, minimum: 0}}}
- {name: define, create: {}}
- {settle: true, object: {apiVersion: $NS.example.com/v1, kind: Widget, metadata: {name: w}, spec: {size: 1}}}
- {name: valid, try: {spec.color: red, spec.code: abc, spec.port: http, spec.when: "2020-01-01T00:00:00Z"}}
- {name: required, try: {spec: {}}}
- {name: type, try: {spec.size: big}}
- {name: a fraction, try: {spec.size: 1.5}}
- {name: range, try: {spec.size: 10}}
- {name: enum, try: {spec.color: green}}
- {name: pattern, try: {spec.code: A}}
- {name: length, try: {spec.code: abcd}}
- {name: format, try: {spec.when: today}}
- {name: int or string, try: {spec.port: true}}
- {name: too many, try: {spec.tags: [a, b, c]}}
- {name: a set, try: {spec.tags: [a, a]}}
- {name: a map, try: {spec.parts: [{name: a}, {name: a}]}}
- {name: create, create: {spec.size: 9}}
- {name: update, update: {spec.size: 0}}
- {name: status, update: {status.count: -1}, subresource: status}
- object: {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.$NS.example.com}}
- {name: tighten, update: {spec.versions.0.schema.openAPIV3Schema.properties.spec.properties.size.maximum: 5}}
- {settle: true, object: {apiVersion: $NS.example.com/v1, kind: Widget, metadata: {name: w}, spec: {size: 1}}}
- {name: keep the old value, update: {spec.color: red}}
- {name: change it to another wrong one, update: {spec.size: 8}}
