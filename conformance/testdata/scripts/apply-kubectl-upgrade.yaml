# The manager "kubectl" takes over, without conflicts, what client-side apply wrote.
- object: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: v}}
- name: client side
  create: {metadata.annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"},"data":{"k":"v"}}'}}
  manager: kubectl-client-side-apply
- {name: another manager, apply: {data.k: w}, manager: other}
- {name: kubectl, apply: {data.k: w}, manager: kubectl, show: [data, metadata.annotations], owners: true}
