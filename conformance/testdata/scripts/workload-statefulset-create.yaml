# The defaults and checks of a new StatefulSet.
- object:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: a}
    spec:
      replicas: 0
      selector: {matchLabels: {app: a}}
      template: {metadata: {labels: {app: a}}, spec: {containers: [{name: c, image: "i:1"}]}}
- {name: defaults, try: {spec.replicas: null}, show: [.]}
- {name: negative numbers, try: {spec.replicas: -1, spec.minReadySeconds: -1, spec.ordinals.start: -1}}
- {name: negative history, try: {spec.revisionHistoryLimit: -1}}
- {name: no selector, try: {spec.selector: null}}
- {name: empty selector, try: {spec.selector: {}}}
- {name: bad operator, try: {spec.selector.matchExpressions: [{key: k, operator: Near}]}}
- {name: other labels, try: {spec.selector.matchLabels.app: b}}
- {name: restart and deadline, try: {spec.template.spec.restartPolicy: Never, spec.template.spec.activeDeadlineSeconds: 5}}
- {name: no containers, try: {spec.template.spec.containers: null}}
- {name: no image, try: {spec.template.spec.containers.0.image: null}}
- {name: bad host name and subdomain, try: {spec.template.spec.hostname: A_, spec.template.spec.subdomain: A_}}
- {name: bad template annotation, try: {spec.template.metadata.annotations: {"a b": c}}}
- {name: bad service name, try: {spec.serviceName: a.b}}
- {name: management policy, try: {spec.podManagementPolicy: Other}}
- {name: parallel, try: {spec.podManagementPolicy: Parallel}}
- {name: name with dots, try: {metadata.name: a.b}}
