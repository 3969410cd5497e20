# The checks of a Job's status. No controller manages these.
- object:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: a}
    spec:
      managedBy: example.com/nobody
      template: {spec: {restartPolicy: Never, containers: [{name: c, image: "i:1"}]}}
- {name: create, create: {}}
- {name: negative, patch: {status: {active: -1, succeeded: -1, failed: -1, ready: -1, terminating: -1}}, subresource: status, dryRun: true}
- {name: more ready than active, patch: {status: {active: 1, ready: 2}}, subresource: status, dryRun: true}
- {name: uncounted pods, patch: {status: {uncountedTerminatedPods: {succeeded: [a, a, ""], failed: [a, ""]}}}, subresource: status, dryRun: true}
- {name: indexes, patch: {status: {completedIndexes: "0", failedIndexes: "1"}}, subresource: status, dryRun: true}
- {name: completion time alone, patch: {status: {completionTime: &t1 "2020-01-01T00:00:00Z"}}, subresource: status, dryRun: true}
- {name: complete alone, patch: {status: {conditions: [&complete {type: Complete, status: "True"}]}}, subresource: status, dryRun: true}
- {name: failed alone, patch: {status: {conditions: [&failed {type: Failed, status: "True"}]}}, subresource: status, dryRun: true}
- {name: every condition, patch: {status: {startTime: *t1, completionTime: *t1, conditions: [*complete, *failed, &met {type: SuccessCriteriaMet, status: "True"}, &target {type: FailureTarget, status: "True"}]}}, subresource: status, dryRun: true}
- {name: finished with pods, patch: {status: {startTime: *t1, active: 1, terminating: 1, uncountedTerminatedPods: {failed: [a]}, conditions: [*target, *failed]}}, subresource: status, dryRun: true}
- {name: complete before the start, patch: {status: {startTime: &t2 "2020-01-02T00:00:00Z", completionTime: *t1, conditions: [*met, *complete]}}, subresource: status, dryRun: true}
- {name: fail, patch: {status: {startTime: *t1, failed: 2, conditions: [*target, *failed]}}, subresource: status}
- {name: undo the failure, patch: {status: {failed: 1, conditions: null}}, subresource: status, dryRun: true}
- {name: move the start, patch: {status: {startTime: *t2}}, subresource: status, dryRun: true}
- {name: remove the start, patch: {status: {startTime: null}}, subresource: status, dryRun: true}
- {name: create another, create: {metadata.name: b}}
- {name: complete, patch: {status: {startTime: *t1, completionTime: *t1, succeeded: 1, conditions: [*met, *complete]}}, subresource: status}
- {name: undo the completion, patch: {status: {succeeded: 0, completionTime: null, conditions: null}}, subresource: status, dryRun: true}
- {name: move the completion, patch: {status: {completionTime: *t2}}, subresource: status, dryRun: true}
- {name: create indexed, create: {metadata.name: c, spec.completionMode: Indexed, spec.completions: 3, spec.backoffLimitPerIndex: 1, spec.successPolicy.rules: [{succeededCount: 1}]}}
- {name: valid indexes, patch: {status: {completedIndexes: 0-1, failedIndexes: "2"}}, subresource: status, dryRun: true}
- {name: bad indexes, patch: {status: {completedIndexes: "3", failedIndexes: x}}, subresource: status, dryRun: true}
- {name: overlapping indexes, patch: {status: {completedIndexes: 0-1, failedIndexes: 1-2}}, subresource: status, dryRun: true}
- {name: complete against the policy, patch: {status: {startTime: *t1, completionTime: *t1, conditions: [*complete]}}, subresource: status, dryRun: true}
- {name: create suspended and empty, create: {metadata.name: d, spec.suspend: true, spec.completions: 0}}
- {name: complete without a start, patch: {status: {completionTime: *t1, conditions: [*met, *complete]}}, subresource: status, dryRun: true}
- {name: create one more, create: {metadata.name: e}}
- {name: complete without criteria, patch: {status: {startTime: *t1, completionTime: *t1, conditions: [*complete]}}, subresource: status, dryRun: true}
