# Updates of a DaemonSet and of its status.
- object:
    apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: a}
    spec:
      selector: {matchLabels: {app: a}}
      template: {metadata: {labels: {app: a}}, spec: {nodeSelector: {nowhere: $NS}, containers: [{name: c, image: "i:1"}]}}
- {name: create, create: {}}
- {name: selector, patch: {spec: {selector: {matchLabels: {app: b}}, template: {metadata: {labels: {app: b}}}}}}
- {name: template, update: {spec.template.spec.containers.0.image: "i:2"}, show: [metadata.annotations, metadata.generation]}
- {name: strategy, update: {spec.minReadySeconds: 1}, show: [metadata.annotations, metadata.generation]}
- {name: negative status, patch: {status: {observedGeneration: -1, currentNumberScheduled: -1, numberMisscheduled: -1, desiredNumberScheduled: -1, numberReady: -1, updatedNumberScheduled: -1, numberAvailable: -1, numberUnavailable: -1, collisionCount: -1}}, subresource: status, dryRun: true}
- {name: more ready than desired, patch: {status: {numberReady: 3}}, subresource: status, dryRun: true}
- {name: collisions, patch: {status: {collisionCount: 2}}, subresource: status}
- {name: fewer collisions, patch: {status: {collisionCount: 1}}, subresource: status, dryRun: true}
