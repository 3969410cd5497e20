# The defaults, checks and updates of a CronJob.
- object:
    apiVersion: batch/v1
    kind: CronJob
    metadata: {name: a}
    spec:
      suspend: true
      schedule: "0 0 * * *"
      jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: "i:1"}]}}}}
- {name: defaults, try: {spec.suspend: null}, show: [.]}
- {name: negative numbers, try: {spec.startingDeadlineSeconds: -1, spec.successfulJobsHistoryLimit: -1, spec.failedJobsHistoryLimit: -1, spec.jobTemplate.spec.backoffLimit: -1}}
- {name: concurrency, try: {spec.concurrencyPolicy: Other}}
- {name: longest name, try: {metadata.name: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}}
- {name: long name, try: {metadata.name: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}}
- {name: name with dots, try: {metadata.name: a.b}}
- {name: no restart policy, try: {spec.jobTemplate.spec.template.spec.restartPolicy: null}}
- {name: selector, try: {spec.jobTemplate.spec.selector.matchLabels.k: v, spec.jobTemplate.spec.manualSelector: true}}
- {name: bad job label, try: {spec.jobTemplate.metadata.labels.k: "a b"}}
- {name: indexed without completions, try: {spec.jobTemplate.spec.completionMode: Indexed}}
- {name: failure policy, try: {spec.jobTemplate.spec.podFailurePolicy.rules: [{action: Ignore, onPodConditions: [{type: A}]}]}, show: [spec.jobTemplate.spec.podFailurePolicy]}
- {name: create, create: {}}
- {name: everything may change, update: {spec.schedule: "@daily", spec.jobTemplate.spec.template.spec.containers.0.image: "i:2"}, show: [metadata.generation]}
- {name: zone in the schedule, update: {spec.schedule: TZ=UTC 0 0 * * *}}
- {name: unknown zone, update: {spec.timeZone: Mars/Olympus}}
