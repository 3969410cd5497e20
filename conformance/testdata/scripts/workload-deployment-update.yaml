# Updates of a Deployment and of its status.
- object:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: a}
    spec:
      replicas: 0
      selector: {matchLabels: {app: a}}
      template: {metadata: {labels: {app: a}}, spec: {containers: [{name: c, image: "i:1"}]}}
- {name: create, create: {spec.paused: true}}
- {name: selector, patch: {spec: {selector: {matchLabels: {app: b}}, template: {metadata: {labels: {app: b}}}}}}
- {name: no selector, patch: {spec: {selector: null}}}
- {name: recreate keeps parameters, patch: {spec: {strategy: {type: Recreate}}}}
- {name: recreate, patch: {spec: {strategy: {type: Recreate, rollingUpdate: null}}}, show: [spec.strategy]}
- {name: defaults come back, patch: {spec: {revisionHistoryLimit: null}}, show: [spec.revisionHistoryLimit]}
- {name: negative status, patch: {status: {observedGeneration: -1, replicas: -1, updatedReplicas: -1, readyReplicas: -1, availableReplicas: -1, unavailableReplicas: -1, collisionCount: -1}}, subresource: status, dryRun: true}
- {name: more than all, patch: {status: {replicas: 1, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 3}}, subresource: status, dryRun: true}
- {name: terminating replicas, patch: {status: {terminatingReplicas: 1}}, subresource: status, dryRun: true, show: [status.terminatingReplicas]}
- {name: valid status, patch: {status: {replicas: 2, readyReplicas: 1, availableReplicas: 1}}, subresource: status, dryRun: true, show: [status.replicas]}
- {name: collisions, patch: {status: {collisionCount: 2}}, subresource: status}
- {name: fewer collisions, patch: {status: {collisionCount: 1}}, subresource: status, dryRun: true}
- {name: no collisions, patch: {status: {collisionCount: null}}, subresource: status, dryRun: true}
