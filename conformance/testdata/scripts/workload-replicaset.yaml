# The defaults, checks and updates of a ReplicaSet.
- object:
    apiVersion: apps/v1
    kind: ReplicaSet
    metadata: {name: a}
    spec:
      replicas: 0
      selector: {matchLabels: {app: a}}
      template: {metadata: {labels: {app: a}}, spec: {containers: [{name: c, image: "i:1"}]}}
- {name: defaults, try: {spec.replicas: null}, show: [.]}
- {name: negative numbers, try: {spec.replicas: -1, spec.minReadySeconds: -1}}
- {name: no selector, try: {spec.selector: null}}
- {name: empty selector, try: {spec.selector: {}}}
- {name: bad operator, try: {spec.selector.matchExpressions: [{key: k, operator: Near}]}}
- {name: other labels, try: {spec.selector.matchLabels.app: b}}
- {name: restart and deadline, try: {spec.template.spec.restartPolicy: OnFailure, spec.template.spec.activeDeadlineSeconds: 5}}
- {name: name with dots, try: {metadata.name: a.b}}
- {name: create, create: {}}
- {name: selector, patch: {spec: {selector: {matchLabels: {app: b}}, template: {metadata: {labels: {app: b}}}}}}
- {name: negative status, patch: {status: {observedGeneration: -1, replicas: -1, fullyLabeledReplicas: -1, readyReplicas: -1, availableReplicas: -1}}, subresource: status, dryRun: true}
- {name: more than all, patch: {status: {replicas: 1, fullyLabeledReplicas: 2, readyReplicas: 2, availableReplicas: 3}}, subresource: status, dryRun: true}
- {name: terminating replicas, patch: {status: {terminatingReplicas: 1}}, subresource: status, dryRun: true, show: [status.terminatingReplicas]}
