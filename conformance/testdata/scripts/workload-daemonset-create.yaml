# The defaults and checks of a new DaemonSet.
- object:
    apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: a}
    spec:
      selector: {matchLabels: {app: a}}
      template: {metadata: {labels: {app: a}}, spec: {nodeSelector: {nowhere: $NS}, containers: [{name: c, image: "i:1"}]}}
- {name: defaults, try: {}, show: [.]}
- {name: negative numbers, try: {spec.minReadySeconds: -1, spec.revisionHistoryLimit: -1}}
- {name: no selector, try: {spec.selector: null}}
- {name: empty selector, try: {spec.selector: {}}}
- {name: bad operator, try: {spec.selector.matchExpressions: [{key: k, operator: Near}]}}
- {name: other labels, try: {spec.selector.matchLabels.app: b}}
- {name: restart and deadline, try: {spec.template.spec.restartPolicy: Never, spec.template.spec.activeDeadlineSeconds: 5}}
- {name: on delete, try: {spec.updateStrategy.type: OnDelete}, show: [spec.updateStrategy]}
- {name: on delete with parameters, try: {spec.updateStrategy: {type: OnDelete, rollingUpdate: {maxSurge: 1}}}, show: [spec.updateStrategy]}
- {name: unknown strategy, try: {spec.updateStrategy.type: Other}}
- {name: unknown strategy with parameters, try: {spec.updateStrategy: {type: Other, rollingUpdate: {maxSurge: 1}}}}
- {name: surge and unavailable, try: {spec.updateStrategy.rollingUpdate: {maxSurge: 1}}}
- {name: surge alone, try: {spec.updateStrategy.rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}}}
- {name: neither, try: {spec.updateStrategy.rollingUpdate: {maxUnavailable: 0%}}}
- {name: above the whole, try: {spec.updateStrategy.rollingUpdate: {maxSurge: 101%, maxUnavailable: 101%}}}
- {name: malformed, try: {spec.updateStrategy.rollingUpdate: {maxSurge: -1, maxUnavailable: some}}}
- {name: name with dots, try: {metadata.name: a.b}}
- {name: given template generation, try: {metadata.annotations: {deprecated.daemonset.template.generation: "7"}}, show: [metadata.annotations]}
