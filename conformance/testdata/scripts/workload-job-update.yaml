# What may change in a Job. No controller manages these.
- object:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: a}
    spec:
      managedBy: example.com/nobody
      template: {spec: {restartPolicy: Never, containers: [{name: c, image: "i:1"}]}}
- {name: create, create: {}}
- {name: all that may change, patch: {spec: {parallelism: 3, activeDeadlineSeconds: 100, backoffLimit: 1, ttlSecondsAfterFinished: 5, suspend: true, podReplacementPolicy: Failed}}, dryRun: true}
- {name: completions, patch: {spec: {completions: 2}}}
- {name: mode, patch: {spec: {completionMode: Indexed}}}
- {name: manager, patch: {spec: {managedBy: example.com/other}}}
- {name: failure policy, patch: {spec: {podReplacementPolicy: Failed, podFailurePolicy: {rules: [{action: Count, onExitCodes: {operator: In, values: [1]}}]}}}}
- {name: selector, patch: {spec: {selector: {matchLabels: {job-name: a}}}}}
- {name: no selector, patch: {spec: {selector: null}}}
- {name: manual selector, patch: {spec: {manualSelector: true}}, dryRun: true}
- {name: image, update: {spec.template.spec.containers.0.image: "i:2"}, brief: true}
- {name: node selector, update: {spec.template.spec.nodeSelector: {k: v}}, brief: true}
- {name: labels come back, patch: {metadata: {labels: null}}, show: [metadata.labels]}
- {name: create indexed, create: {metadata.name: b, spec.completionMode: Indexed, spec.completions: 2, spec.parallelism: 2}}
- {name: completions alone, patch: {spec: {completions: 3}}}
- {name: completions with parallelism, patch: {spec: {completions: 3, parallelism: 3}}}
- {name: no completions, patch: {spec: {completions: null}}}
- {name: limit for each index, patch: {spec: {backoffLimitPerIndex: 1}}}
- {name: success policy, patch: {spec: {successPolicy: {rules: [{succeededCount: 1}]}}}}
