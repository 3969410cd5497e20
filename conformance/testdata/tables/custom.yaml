# The rows of a CustomResourceDefinition, and of its objects with and without printer columns.
- path: /apis/apiextensions.k8s.io/v1/customresourcedefinitions
  object:
    metadata: {name: widgets.$NS.example.com}
    spec:
      group: $NS.example.com
      scope: Namespaced
      names: {plural: widgets, kind: Widget}
      versions:
      - {name: v1, served: true, storage: true, schema: &free {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
      - name: v2
        served: true
        storage: false
        schema: *free
        additionalPrinterColumns:
        - {name: String, type: string, jsonPath: .value}
        - {name: Integer, type: integer, format: int32, jsonPath: .value}
        - {name: Number, type: number, jsonPath: .value}
        - {name: Boolean, type: boolean, jsonPath: .value}
        - {name: Date, type: date, jsonPath: .value, priority: 1}
        - {name: Ready, type: string, jsonPath: '.conditions[?(@.type=="Ready")].status'}
        - {name: Types, type: string, jsonPath: ".conditions[*].type"}
        - {name: Third, type: string, jsonPath: ".conditions[2].type"}
      - name: v3
        served: true
        storage: false
        schema: *free
        additionalPrinterColumns:
        - {name: Before, type: string, jsonPath: .kind}
        - {name: Broken, type: string, jsonPath: ".a["}
        - {name: After, type: string, jsonPath: .kind}
  rows: [{name: widgets, get: widgets.$NS.example.com}]
- path: /apis/$NS.example.com/v1/namespaces/$NS/widgets
  object: {apiVersion: $NS.example.com/v1, kind: Widget}
  rows: [{name: plain}]
- path: /apis/$NS.example.com/v2/namespaces/$NS/widgets
  object: {apiVersion: $NS.example.com/v2, kind: Widget}
  rows:
  - {name: absent}
  - {name: text, with: {value: hello}}
  - {name: empty, with: {value: ""}}
  - {name: integer, with: {value: 3}}
  - {name: fraction, with: {value: 2.5}}
  - {name: boolean, with: {value: true}}
  - {name: date, with: {value: $AGO10}}
  - {name: list, with: {value: [a, 1]}}
  - {name: map, with: {value: {b: 1, a: c}}}
  - {name: conditions, with: {conditions: [{type: Synced, status: "False"}, {type: Ready, status: "True"}]}}
  - {name: null status, with: {conditions: [{type: Ready, status: null}]}}
- path: /apis/$NS.example.com/v3/namespaces/$NS/widgets
  object: {apiVersion: $NS.example.com/v3, kind: Widget}
  rows: [{name: plain}]
