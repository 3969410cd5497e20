# What the server fills into a new Job.
- object:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: a}
    spec:
      suspend: true
      template: {spec: {restartPolicy: Never, containers: [{name: c, image: "i:1"}]}}
- {name: defaults, try: {spec.suspend: null}, show: [.]}
- {name: parallelism alone, try: {spec.parallelism: 2}, show: [spec.parallelism, spec.completions]}
- {name: completions alone, try: {spec.completions: 2}, show: [spec.parallelism, spec.completions]}
- {name: template labels, try: {spec.template.metadata.labels: {app: a}}, show: [metadata.labels, spec.template.metadata]}
- {name: own labels, try: {metadata.labels: {k: v}}, show: [metadata.labels, spec.template.metadata]}
- {name: generated name, try: {metadata: {generateName: a-}}, show: [spec.template.metadata]}
- {name: limit for each index, try: {spec.completionMode: Indexed, spec.backoffLimitPerIndex: 1}, show: [spec.backoffLimit, spec.podReplacementPolicy]}
- {name: failure policy, try: {spec.podFailurePolicy.rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}, show: [spec.podFailurePolicy, spec.podReplacementPolicy]}
- {name: manual selector, try: {spec.manualSelector: true, spec.selector.matchLabels.app: a, spec.template.metadata.labels.app: a}, show: [metadata.labels, spec.selector, spec.template.metadata]}
