# What random calls are made of: for each kind an object, and values for paths in it, valid and not.
- object: {apiVersion: v1, kind: ConfigMap, data: {a: "1"}}
  values:
    data.a: ["2", null]
    data.b: ["1", ""]
    data: [{"a b": c}, {}, null]
    binaryData: [{a: YQ==}, {c: YQ==}]
    immutable: [true, false, null]
- object: {apiVersion: v1, kind: Secret}
  values:
    data.a: [YQ==, Yg==, null]
    stringData.a: [x]
    stringData.b: ["y"]
    type: [Opaque, kubernetes.io/tls, example.com/mine]
    immutable: [true, null]
- object: {apiVersion: v1, kind: Service, spec: {ports: [{name: a, port: 80}]}}
  status: true
  values:
    spec.type: [ClusterIP, NodePort, LoadBalancer, ExternalName]
    spec.clusterIP: [None, null]
    spec.externalName: [example.com, null]
    spec.externalTrafficPolicy: [Local, Cluster]
    spec.sessionAffinity: [ClientIP, None]
    spec.selector: [{app: a}, null]
    spec.ports: [[{name: a, port: 81}], [{name: a, port: 80}, {name: b, port: 53, protocol: UDP}], [{port: 0}], null]
    status.loadBalancer: [{ingress: [{ip: 192.0.2.1}]}, {}]
- object: {apiVersion: v1, kind: Pod, spec: {serviceAccountName: default, automountServiceAccountToken: false, containers: [{name: main, image: "app:1"}]}}
  status: true
  values:
    spec.nodeName: [node]
    spec.containers: [[{name: main, image: "app:2"}], [{name: main, image: "app:1", resources: {limits: {cpu: "1", memory: 1Gi}}}], [{name: side, image: side}], [{name: main}]]
    spec.activeDeadlineSeconds: [10, 20, 0, null]
    spec.terminationGracePeriodSeconds: [0, 60]
    spec.restartPolicy: [Never, Sometimes]
    spec.schedulingGates: [[{name: a}], null]
    spec.nodeSelector: [{a: b}]
    spec.priorityClassName: [system-node-critical, absent]
    status.phase: [Running, Succeeded]
    status.podIP: [10.0.0.1]
    status.conditions: [[{type: Ready, status: "True"}], [{type: Mine, status: "False"}]]
- object: {apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  status: true
  values:
    spec.resources.requests.storage: [2Gi, "0", 1024Mi]
    spec.accessModes: [[ReadWriteMany], [Other]]
    spec.volumeName: [v]
    spec.storageClassName: [c]
    status.phase: [Bound]
- object:
    apiVersion: apps/v1
    kind: Deployment
    spec: &workload {selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {containers: [{name: main, image: "app:1"}]}}}
  status: true
  values:
    spec.replicas: [0, 3, -1, null]
    spec.paused: [true, null]
    spec.strategy: [{type: Recreate}, {rollingUpdate: {maxSurge: 0}}, {rollingUpdate: {maxUnavailable: 0}}]
    spec.selector.matchLabels.app: [b]
    spec.template.metadata.labels.tier: [x, null]
    spec.template.spec.containers: &containers [[{name: main, image: "app:2"}], [{name: side, image: side}], []]
    status.replicas: [2, -1]
    status.readyReplicas: [1]
- object: {apiVersion: apps/v1, kind: StatefulSet, spec: *workload}
  status: true
  values:
    spec.replicas: [0, 3]
    spec.serviceName: [s]
    spec.podManagementPolicy: [Parallel]
    spec.updateStrategy: [{type: OnDelete}, {rollingUpdate: {partition: 1}}]
    spec.template.spec.containers: *containers
    status.replicas: [2]
- object: {apiVersion: apps/v1, kind: DaemonSet, spec: *workload}
  status: true
  values:
    spec.minReadySeconds: [5, -1]
    spec.updateStrategy: [{type: OnDelete}, {rollingUpdate: {maxSurge: 1}}, {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}]
    spec.template.spec.containers: *containers
    status.numberReady: [1]
- object: {apiVersion: batch/v1, kind: Job, spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "app:1"}]}}}}
  status: true
  values:
    spec.parallelism: [2, -1]
    spec.completions: [2]
    spec.suspend: [true, false]
    spec.backoffLimit: [0]
    spec.template.spec.nodeSelector: [{a: b}]
    status.active: [1]
- object: {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {selector: {matchLabels: {app: a}}}}
  status: true
  values:
    spec.minAvailable: [1, 50%, 101%, null]
    spec.maxUnavailable: [1, null]
    spec.selector: [{}, null]
    status.disruptionsAllowed: [1, -1]
- object: {apiVersion: coordination.k8s.io/v1, kind: Lease}
  values:
    spec.holderIdentity: [x, null]
    spec.leaseDurationSeconds: [15, 0]
    spec.renewTime: ["2020-01-01T00:00:00.000001Z"]
- object: {apiVersion: differential.example.com/v1, kind: Widget, spec: {size: 1}}
  status: true
  values:
    spec.size: [2, -1, big, null]
    spec.color: [red, green, null]
    spec.tags: [[a], [b], [a, a]]
    spec.other: [1]
    status.size: [1]
