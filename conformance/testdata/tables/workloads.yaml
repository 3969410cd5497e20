# The rows of the kinds that own pods, and of budgets.
- path: /apis/apps/v1/namespaces/$NS/deployments
  object: &workload
    spec:
      replicas: 3
      selector: {matchLabels: {app: a}, matchExpressions: [{key: tier, operator: In, values: [web, api]}]}
      template: &template
        metadata: {labels: {app: a, tier: web}}
        spec: {schedulerName: nobody, containers: [{name: a, image: "a:1"}, {name: b, image: "b:1"}]}
  rows:
  - {name: new}
  - {name: rolling, with: {spec.paused: true}, status: {replicas: 5, updatedReplicas: 4, readyReplicas: 2, availableReplicas: 1}}
  - {name: scaled, with: {spec.paused: true}, get: scaled/scale}
- path: /apis/apps/v1/namespaces/$NS/replicasets
  object: *workload
  rows:
  - {name: new}
  - {name: shrinking, with: {spec.replicas: 0}, status: {replicas: 2, readyReplicas: 1}}
- path: /apis/apps/v1/namespaces/$NS/statefulsets
  object: *workload
  rows:
  - {name: new}
  - {name: shrinking, with: {spec.replicas: 0}, status: {replicas: 2, readyReplicas: 1}}
- path: /apis/apps/v1/namespaces/$NS/daemonsets
  object: {spec: {selector: {matchLabels: {app: a}}, template: *template}}
  rows:
  - {name: new}
  - name: rolling
    with: {spec.template.spec.nodeSelector: {pool: $NS, disk: ssd}}
    status: {desiredNumberScheduled: 5, currentNumberScheduled: 4, numberReady: 3, updatedNumberScheduled: 2, numberAvailable: 1}
- path: /api/v1/namespaces/$NS/replicationcontrollers
  object: {spec: {template: *template}}
  rows:
  - {name: new}
  - {name: shrinking, with: {spec.replicas: 0}, status: {replicas: 2, readyReplicas: 1}}
- path: /apis/apps/v1/namespaces/$NS/controllerrevisions
  object: {revision: 3, data: {a: b}}
  rows:
  - {name: orphan}
  - {name: owned, with: {metadata.ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: u, controller: true}]}}
  - {name: core owner, with: {metadata.ownerReferences: [{apiVersion: v1, kind: Pod, name: db, uid: u, controller: true}]}}
- path: /apis/batch/v1/namespaces/$NS/jobs
  object: {spec: {managedBy: example.com/nobody, template: &once {spec: {restartPolicy: Never, containers: [{name: a, image: "a:1"}]}}}}
  rows:
  - {name: new}
  - {name: work queue, with: {spec.parallelism: 3}}
  - {name: running, with: {spec.completions: 5, spec.parallelism: 2}, status: {startTime: $AGO10, succeeded: 2}}
  - {name: suspended, with: {spec.suspend: true}, status: {conditions: [&suspended {type: Suspended, status: "True"}]}}
  - {name: resumed, status: {conditions: [{type: Suspended, status: "False"}]}}
  - {name: succeeding, status: {startTime: $AGO10, conditions: [&met {type: SuccessCriteriaMet, status: "True"}]}}
  - {name: complete, status: &complete {startTime: $AGO30, completionTime: $AGO26, succeeded: 1, conditions: [*met, {type: Complete, status: "True"}]}}
  - {name: failing, status: {startTime: $AGO10, conditions: [&target {type: FailureTarget, status: "True"}]}}
  - {name: failed, status: {startTime: $AGO10, conditions: [*target, {type: Failed, status: "True"}]}}
  - {name: terminating, with: &held {metadata.finalizers: [example.com/hold]}, deleted: true, status: {conditions: [*suspended]}}
  - {name: deleted when complete, with: *held, deleted: true, status: *complete}
- path: /apis/batch/v1/namespaces/$NS/cronjobs
  object: {spec: {schedule: "0 3 * * *", jobTemplate: {spec: {template: *once}}}}
  rows:
  - {name: new}
  - {name: active, with: {spec.suspend: true, spec.timeZone: Etc/UTC}, status: {lastScheduleTime: $AGO10, active: [{name: a}, {name: b}]}}
- path: /apis/policy/v1/namespaces/$NS/poddisruptionbudgets
  object: {spec: {selector: {matchLabels: {app: none}}}}
  rows:
  - {name: at most, with: {spec.maxUnavailable: 25%}}
  - {name: at least, with: {spec.minAvailable: 2}, status: {disruptionsAllowed: 1}}
