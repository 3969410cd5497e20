# A workload's template is warned of when it is created, and when its spec changes.
- object:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: a}
    spec:
      replicas: 0
      selector: {matchLabels: {app: a}}
      template: {metadata: {labels: {app: a}}, spec: {containers: [{name: c, image: "i:1"}]}}
- {name: create a Deployment, create: {spec.paused: true, spec.template.spec.nodeSelector: &old {beta.kubernetes.io/os: $NS}}}
- {name: label it, patch: &label {metadata: {labels: {k: v}}}}
- {name: annotate it, patch: {metadata: {annotations: {k: v}}}}
- {name: change its spec, patch: &change {spec: {minReadySeconds: 1}}}
- object:
    apiVersion: apps/v1
    kind: ReplicaSet
    metadata: {name: a}
    spec:
      replicas: 0
      selector: {matchLabels: {app: a}}
      template: {metadata: {labels: {app: a}}, spec: {containers: [{name: c, image: "i:1"}]}}
- {name: create a ReplicaSet, create: {spec.template.spec.nodeSelector: *old}}
- {name: label it, patch: *label}
- {name: change its spec, patch: *change}
- object:
    apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: a}
    spec:
      selector: {matchLabels: {app: a}}
      template: {metadata: {labels: {app: a}}, spec: {nodeSelector: {nowhere: $NS}, containers: [{name: c, image: "i:1"}]}}
- {name: create a DaemonSet, create: {spec.template.spec.nodeSelector: *old}}
- {name: change its spec, patch: *change}
- {name: change its template, patch: {spec: {template: {spec: {hostname: h}}}}}
- object:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: a}
    spec:
      replicas: 0
      selector: {matchLabels: {app: a}}
      template: {metadata: {labels: {app: a}}, spec: {containers: [{name: c, image: "i:1"}]}}
- name: create a StatefulSet
  create:
    spec.template.spec.nodeSelector: *old
    spec.revisionHistoryLimit: -1
    spec.volumeClaimTemplates: [{metadata: {name: d}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1500m}}}}]
- {name: label it, patch: *label}
- {name: change its spec, patch: *change}
- object:
    apiVersion: v1
    kind: ReplicationController
    metadata: {name: a}
    spec:
      replicas: 0
      template: {metadata: {labels: {app: a}}, spec: {containers: [{name: c, image: "i:1"}]}}
- {name: create a ReplicationController, create: {spec.template.spec.nodeSelector: *old}}
- {name: label it, patch: *label}
- {name: change its spec, patch: *change}
- object:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: a}
    spec:
      suspend: true
      template: {spec: {restartPolicy: Never, containers: [{name: c, image: "i:1"}]}}
- {name: create a Job, create: {spec.template.spec.nodeSelector: *old}}
- {name: label it, patch: *label}
- {name: change its spec, patch: {spec: {backoffLimit: 1}}}
- object:
    apiVersion: batch/v1
    kind: CronJob
    metadata: {name: a}
    spec:
      suspend: true
      schedule: "0 0 * * *"
      jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: "i:1"}]}}}}
- {name: create a CronJob, create: {spec.jobTemplate.spec.template.spec.nodeSelector: *old}}
- {name: label it, patch: *label}
- {name: change its spec, patch: {spec: {schedule: "@daily"}}}
- {name: make its Jobs huge, patch: {spec: {jobTemplate: {spec: {completionMode: Indexed, completions: 100001, parallelism: 10001}}}}}
