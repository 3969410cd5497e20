# The rules of metadata.
- object: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
- {name: label key, try: {metadata.labels: {"a b": c}}}
- {name: label value, try: {metadata.labels: {a: "b c"}}}
- {name: annotation key, try: {metadata.annotations: {"/": c}}}
- {name: generateName, try: {metadata: {name: b, generateName: "A-"}}}
- {name: bare finalizer, try: {metadata.finalizers: [hold]}}
- {name: both policies, try: {metadata.finalizers: [orphan, foregroundDeletion]}}
- {name: negative generation, try: {metadata.generation: -1}}
- {name: a generation is kept, try: {metadata.generation: 5}, show: [metadata.generation]}
- {name: selfLink, try: {metadata.selfLink: /a}, show: [metadata.selfLink]}
- {name: a version in a dry run, try: {metadata.resourceVersion: "7"}}
- name: two controllers
  try: {metadata.ownerReferences: [{apiVersion: v1, kind: Pod, name: a, uid: "1", controller: true}, {apiVersion: v1, kind: Pod, name: b, uid: "2", controller: true}]}
- name: the same owner twice
  try: {metadata.ownerReferences: [{apiVersion: v1, kind: Pod, name: a, uid: "1"}, {apiVersion: v1, kind: Pod, name: a, uid: "1"}]}
  show: [metadata.ownerReferences]
- {name: an event as owner, try: {metadata.ownerReferences: [{apiVersion: v1, kind: Event, name: a, uid: "1"}]}}
- {name: create, create: {}}
- {name: update a label, update: {metadata.labels: {a: "b c"}}}
- {name: update a finalizer, update: {metadata.finalizers: [hold]}}
- {name: update generateName, update: {metadata.generateName: "A/"}}
- {name: update the creation time, update: {metadata.creationTimestamp: "2001-01-01T00:00:00Z"}}
- {name: set a grace period, update: {metadata.deletionGracePeriodSeconds: 5}}
- {name: patch the namespace, patch: {metadata: {namespace: default}}}
- {name: patch away the name, patch: {metadata: {name: null}}}
- {name: patch the kind, patch: {kind: Secret}, brief: true}
