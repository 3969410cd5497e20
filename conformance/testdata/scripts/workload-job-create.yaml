# The checks of a new Job.
- object:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: a}
    spec:
      suspend: true
      template: {spec: {restartPolicy: Never, containers: [{name: c, image: "i:1"}]}}
- {name: negative numbers, try: {spec.parallelism: -1, spec.completions: -1, spec.activeDeadlineSeconds: -1, spec.backoffLimit: -1, spec.ttlSecondsAfterFinished: -1}}
- {name: zeros, try: {spec.parallelism: 0, spec.completions: 0, spec.activeDeadlineSeconds: 0, spec.backoffLimit: 0, spec.ttlSecondsAfterFinished: 0}}
- {name: no restart policy, try: {spec.template.spec.restartPolicy: null}}
- {name: unknown restart policy, try: {spec.template.spec.restartPolicy: Other}}
- {name: no containers, try: {spec.template.spec.containers: null}}
- {name: name with dots, try: {metadata.name: a.b}}
- {name: long name, try: {metadata.name: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}}
- {name: own selector, try: {spec.selector.matchLabels.app: a, spec.template.metadata.labels.app: a}}
- {name: own selector that the generated labels meet, try: {spec.selector.matchLabels.job-name: a}, show: [spec.selector]}
- {name: copied labels, try: {spec.template.metadata.labels: {controller-uid: u, job-name: b, batch.kubernetes.io/controller-uid: u, batch.kubernetes.io/job-name: b}}}
- {name: copied selector, try: {spec.selector.matchLabels: {batch.kubernetes.io/controller-uid: u}}}
- {name: manual without a selector, try: {spec.manualSelector: true}}
- {name: manual with an empty selector, try: {spec.manualSelector: true, spec.selector: {}}}
- {name: manual with other labels, try: {spec.manualSelector: true, spec.selector.matchLabels.app: a}}
- {name: manual with a bad operator, try: {spec.manualSelector: true, spec.selector.matchExpressions: [{key: k, operator: Near}]}}
- {name: manager without a domain, try: {spec.managedBy: me}}
- {name: long manager, try: {spec.managedBy: example.com/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}}
- {name: unknown replacement policy, try: {spec.podReplacementPolicy: Other}}
- {name: unknown mode, try: {spec.completionMode: Other}}
