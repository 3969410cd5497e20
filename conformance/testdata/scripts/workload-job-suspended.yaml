# A suspended Job that never started may change where its pods will run.
- object:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: a}
    spec:
      managedBy: example.com/nobody
      template: {spec: {restartPolicy: Never, containers: [{name: c, image: "i:1"}]}}
- {name: create, create: {spec.suspend: true}}
- {name: placement, update: {spec.template.spec.nodeSelector: {k: v}, spec.template.spec.tolerations: [{operator: Exists}], spec.template.spec.schedulingGates: [{name: g}]}, show: [metadata.generation]}
- {name: labels and annotations, update: {spec.template.metadata.labels.k: v, spec.template.metadata.annotations.k: v}}
- {name: node affinity, update: {spec.template.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms: [{matchExpressions: [{key: k, operator: Exists}]}]}}
- {name: pod affinity, update: {spec.template.spec.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: k}]}, brief: true}
- {name: no affinity, update: {spec.template.spec.affinity: null}}
- {name: generated label, update: {spec.template.metadata.labels.job-name: b}, dryRun: true}
- {name: generated label removed, update: {spec.template.metadata.labels.job-name: null}, dryRun: true}
- {name: image, update: {spec.template.spec.containers.0.image: "i:2"}, brief: true}
- {name: resources, update: {spec.template.spec.containers.0.resources.requests.cpu: 1}, brief: true}
- {name: while resuming, update: {spec.suspend: false, spec.template.spec.nodeSelector: {k: w}}, dryRun: true}
- {name: start, patch: {status: {startTime: "2020-01-01T00:00:00Z"}}, subresource: status}
- {name: once started, update: {spec.template.spec.nodeSelector: {k: w}}, brief: true}
- {name: start again, patch: {status: {startTime: "2020-01-02T00:00:00Z"}}, subresource: status, dryRun: true}
