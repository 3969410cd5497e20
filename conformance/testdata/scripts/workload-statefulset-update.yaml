# Updates of a StatefulSet and of its status.
- object:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: a}
    spec:
      replicas: 0
      selector: {matchLabels: {app: a}}
      template: {metadata: {labels: {app: a}}, spec: {containers: [{name: c, image: "i:1"}]}}
- {name: create, create: {}}
- {name: service name, patch: {spec: {serviceName: b}}}
- {name: bad service name, patch: {spec: {serviceName: B}}}
- {name: selector, patch: {spec: {selector: {matchLabels: {app: b}}, template: {metadata: {labels: {app: b}}}}}}
- {name: management policy, patch: {spec: {podManagementPolicy: Parallel}}}
- {name: history, patch: {spec: {revisionHistoryLimit: 3}}}
- {name: negative history, patch: {spec: {revisionHistoryLimit: -3}}, dryRun: true}
- {name: all that may change, update: {spec.replicas: 1, spec.minReadySeconds: 1, spec.ordinals.start: 1, spec.updateStrategy: {type: OnDelete}, spec.persistentVolumeClaimRetentionPolicy.whenScaled: Delete, spec.template.spec.containers.0.image: "i:2"}, dryRun: true}
- {name: negative replicas, patch: {spec: {replicas: -1}}}
- {name: no image, update: {spec.template.spec.containers.0.image: null}, dryRun: true}
- {name: negative status, patch: {status: {observedGeneration: -1, replicas: -1, readyReplicas: -1, currentReplicas: -1, updatedReplicas: -1, availableReplicas: -1}}, subresource: status, dryRun: true}
- {name: more than all, patch: {status: {replicas: 1, readyReplicas: 2, currentReplicas: 2, updatedReplicas: 2, availableReplicas: 3}}, subresource: status, dryRun: true}
- {name: collisions, patch: {status: {collisionCount: 2}}, subresource: status}
- {name: fewer collisions, patch: {status: {collisionCount: -1}}, subresource: status, dryRun: true}
