# The strategies of a Deployment.
- object:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: a}
    spec:
      replicas: 0
      selector: {matchLabels: {app: a}}
      template: {metadata: {labels: {app: a}}, spec: {containers: [{name: c, image: "i:1"}]}}
- {name: recreate, try: {spec.strategy.type: Recreate}, show: [spec.strategy]}
- {name: recreate with parameters, try: {spec.strategy: {type: Recreate, rollingUpdate: {}}}}
- {name: unknown, try: {spec.strategy.type: Other}}
- {name: unknown with parameters, try: {spec.strategy: {type: Other, rollingUpdate: {maxSurge: 1}}}}
- {name: one parameter, try: {spec.strategy.rollingUpdate: {maxSurge: 0}}, show: [spec.strategy]}
- {name: both zero, try: {spec.strategy.rollingUpdate: {maxSurge: 0, maxUnavailable: 0%}}}
- {name: negative, try: {spec.strategy.rollingUpdate: {maxSurge: -1, maxUnavailable: -1}}}
- {name: not percentages, try: {spec.strategy.rollingUpdate: {maxSurge: "1", maxUnavailable: some}}}
- {name: zero and a word, try: {spec.strategy.rollingUpdate: {maxSurge: 0, maxUnavailable: some}}}
- {name: negative percentage, try: {spec.strategy.rollingUpdate: {maxUnavailable: -5%}}}
- {name: above the whole, try: {spec.strategy.rollingUpdate: {maxSurge: 200%, maxUnavailable: 101%}}}
- {name: huge, try: {spec.strategy.rollingUpdate: {maxUnavailable: 99999999999999999999%}}}
