# The scaling behavior of a HorizontalPodAutoscaler.
- object:
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: a}
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}
      maxReplicas: 3
- {name: empty, try: {spec.behavior: {}}, show: [spec.behavior]}
- {name: window alone, try: {spec.behavior.scaleDown.stabilizationWindowSeconds: 60}, show: [spec.behavior]}
- {name: policies alone, try: {spec.behavior.scaleUp.policies: [{type: Pods, value: 1, periodSeconds: 1800}]}, show: [spec.behavior.scaleUp]}
- {name: tolerance is dropped, try: {spec.behavior.scaleUp.tolerance: -1}, show: [spec.behavior.scaleUp]}
- {name: windows, try: {spec.behavior.scaleUp.stabilizationWindowSeconds: -1, spec.behavior.scaleDown.stabilizationWindowSeconds: 3601}}
- {name: selection, try: {spec.behavior.scaleUp.selectPolicy: Other, spec.behavior.scaleDown.selectPolicy: Disabled}}
- {name: empty policy, try: {spec.behavior.scaleUp.policies: [{}]}}
- {name: long period, try: {spec.behavior.scaleDown.policies: [{type: Percent, value: 1, periodSeconds: 1801}]}}
