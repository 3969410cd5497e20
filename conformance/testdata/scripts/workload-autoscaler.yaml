# The defaults, checks and updates of a HorizontalPodAutoscaler.
- object:
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: a}
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}
      maxReplicas: 3
- {name: defaults, try: {}, show: [.]}
- {name: no spec, try: {spec: null}}
- {name: zero minimum, try: {spec.minReplicas: 0}}
- {name: zero minimum with an external metric, try: {spec.minReplicas: 0, spec.metrics: [{type: External, external: {metric: {name: m}, target: {type: Value, value: 1}}}]}}
- {name: minimum above maximum, try: {spec.minReplicas: 4}}
- {name: bad target, try: {spec.scaleTargetRef: {apiVersion: a/b/c, kind: a/b, name: ".."}}}
- {name: target without a version, try: {spec.scaleTargetRef.apiVersion: null}}
- {name: target without a group, try: {spec.scaleTargetRef.apiVersion: v1}}
- {name: core target, try: {spec.scaleTargetRef: {kind: ReplicationController, name: a}}}
- {name: name with dots, try: {metadata.name: a.b}}
- {name: create, create: {}}
- {name: another target, patch: {spec: {scaleTargetRef: {name: b}}}, show: [spec.scaleTargetRef, metadata.generation]}
- {name: lose the version, patch: {spec: {scaleTargetRef: {apiVersion: null}}}, dryRun: true}
- {name: lower maximum, patch: {spec: {maxReplicas: 0}}}
- {name: negative status, patch: {status: {currentReplicas: -1, desiredReplicas: -1}}, subresource: status, dryRun: true}
