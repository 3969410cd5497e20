# The defaults, checks and updates of a ReplicationController.
- object:
    apiVersion: v1
    kind: ReplicationController
    metadata: {name: a}
    spec:
      replicas: 0
      template: {metadata: {labels: {app: a}}, spec: {containers: [{name: c, image: "i:1"}]}}
- {name: defaults, try: {spec.replicas: null}, show: [.]}
- {name: own labels, try: {metadata.labels: {k: v}}, show: [metadata.labels, spec.selector]}
- {name: negative numbers, try: {spec.replicas: -1, spec.minReadySeconds: -1}}
- {name: no template, try: {spec.template: null}}
- {name: no labels, try: {spec.template.metadata: null}}
- {name: other labels, try: {spec.selector: {app: b}}}
- {name: restart and deadline, try: {spec.template.spec.restartPolicy: Never, spec.template.spec.activeDeadlineSeconds: 5}}
- {name: name with dots, try: {metadata.name: a.b}}
- {name: create, create: {}}
- {name: selector, patch: {spec: {selector: {app: b}, template: {metadata: {labels: {app: b}}}}}, show: [spec.selector, metadata.labels]}
- {name: negative status, patch: {status: {observedGeneration: -1, replicas: -1, fullyLabeledReplicas: -1, readyReplicas: -1, availableReplicas: -1}}, subresource: status, dryRun: true}
- {name: more than all, patch: {status: {replicas: 1, fullyLabeledReplicas: 2, readyReplicas: 2, availableReplicas: 3}}, subresource: status, dryRun: true}
