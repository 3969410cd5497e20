# The defaults and checks of a new Deployment.
- object:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: a}
    spec:
      replicas: 0
      selector: {matchLabels: {app: a}}
      template: {metadata: {labels: {app: a}}, spec: {containers: [{name: c, image: "i:1"}]}}
- {name: defaults, try: {spec.replicas: null}, show: [.]}
- {name: negative numbers, try: {spec.replicas: -1, spec.minReadySeconds: -1, spec.revisionHistoryLimit: -1, spec.progressDeadlineSeconds: -1}}
- {name: deadline within minReadySeconds, try: {spec.minReadySeconds: 600}}
- {name: no spec, try: {spec: null}}
- {name: no selector, try: {spec.selector: null}}
- {name: empty selector, try: {spec.selector: {}}}
- {name: other labels, try: {spec.selector.matchLabels.app: b}}
- {name: bad selector value, try: {spec.selector.matchLabels.app: "a b"}}
- {name: bad operator, try: {spec.selector.matchExpressions: [{key: k, operator: Near}]}}
- {name: In without values, try: {spec.selector.matchExpressions: [{key: k, operator: In}]}}
- {name: expressions, try: {spec.selector: {matchExpressions: [{key: app, operator: Exists}]}}}
- {name: restart never, try: {spec.template.spec.restartPolicy: Never}}
- {name: active deadline, try: {spec.template.spec.activeDeadlineSeconds: 5}}
- {name: name with dots, try: {metadata.name: a.b}}
- {name: long name, try: {metadata.name: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}}
