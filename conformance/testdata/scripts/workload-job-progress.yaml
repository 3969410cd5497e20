# The status of a Job whose spec changes as it runs. No controller manages these.
- object:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: a}
    spec:
      managedBy: example.com/nobody
      template: {spec: {restartPolicy: Never, containers: [{name: c, image: "i:1"}]}}
- {name: create, create: {spec.completionMode: Indexed, spec.completions: 4, spec.parallelism: 4}}
- {name: run, patch: {status: {startTime: "2020-01-01T00:00:00Z", active: 2, ready: 2, succeeded: 2, completedIndexes: "0,3"}}, subresource: status}
- {name: scale down, patch: {spec: {completions: 2, parallelism: 2}}}
- {name: stale indexes, patch: {status: {active: 1, ready: 1}}, subresource: status, dryRun: true}
- {name: fewer successes, patch: {status: {succeeded: 1, completedIndexes: "0"}}, subresource: status, dryRun: true}
- {name: fewer active than ready, patch: {status: {active: 1}}, subresource: status, dryRun: true}
- {name: conditions that are false, patch: {status: {conditions: [{type: Complete, status: "False"}, {type: Failed, status: "False"}]}}, subresource: status, dryRun: true}
- {name: about to fail, patch: {status: {conditions: [{type: FailureTarget, status: "True"}]}}, subresource: status, dryRun: true}
- {name: suspend, patch: {spec: {suspend: true}}}
- {name: clear the start, patch: {status: {startTime: null}}, subresource: status}
- {name: move it, update: {spec.template.spec.nodeSelector: {k: v}}}
- {name: empty affinity, update: {spec.template.spec.affinity: {}}, dryRun: true, brief: true}
- {name: create another, create: {metadata.name: b, spec.suspend: true, spec.template.spec.affinity.podAffinity: {}}}
- {name: drop its pod affinity, update: {spec.template.spec.affinity: null}, dryRun: true, brief: true}
- {name: indexes of a plain Job, patch: {status: {completedIndexes: "5", failedIndexes: x}}, subresource: status, dryRun: true}
