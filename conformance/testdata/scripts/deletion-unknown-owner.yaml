# The garbage collector cannot judge an object that has an owner of a kind that is not served.
- object: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
- name: a lost owner and an unknown one
  create:
    metadata.ownerReferences:
    - {apiVersion: v1, kind: ConfigMap, name: lost, uid: 11111111-1111-1111-1111-111111111111}
    - {apiVersion: example.com/v1, kind: Unknown, name: unknown, uid: 22222222-2222-2222-2222-222222222222}
- {name: it keeps both, settle: true, get: true, show: [metadata.ownerReferences]}
