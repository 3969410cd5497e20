# A custom kind may be cluster-scoped.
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
- {name: define, create: {metadata.name: clusterwidgets.$NS.example.com, spec.scope: Cluster, spec.names: {plural: clusterwidgets, kind: ClusterWidget}}}
- {settle: true, object: {apiVersion: $NS.example.com/v1, kind: ClusterWidget, metadata: {name: w}}}
- {name: its namespace is dropped, create: {metadata.namespace: default}, show: [.]}
- {name: generated name, try: {metadata: {generateName: w-}}, show: [metadata.name]}
- {name: delete with a precondition, delete: {preconditions: {resourceVersion: "1"}}}
