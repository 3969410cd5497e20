# PLANTED marks what a snapshot must leave out. The test replaces CHANGING.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Secret
  metadata:
    name: login
    annotations: &copies
      kubectl.kubernetes.io/last-applied-configuration: '{"data":{"password":"PLANTED"}}'
      kapp.k14s.io/original: '{"data":{"password":"PLANTED"}}'
      example.com/applied: UExBTlRFRA==
      kubernetes.io/change-cause: kubectl set env TOKEN=PLANTED
  stringData: {password: PLANTED}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, annotations: *copies}, data: {a: PLANTED}, binaryData: {b: UExBTlRFRA==}}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web, annotations: *copies}
  spec:
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}, annotations: *copies}
      spec: &spec
        initContainers: [{name: init, image: init, env: [{name: A, value: PLANTED}]}]
        containers:
        - name: main
          image: app
          env: [{name: TOKEN, value: CHANGING}, {name: PASSWORD, valueFrom: {secretKeyRef: {name: login, key: password}}}]
          readinessProbe: {httpGet: {port: 80, httpHeaders: [{name: Authorization, value: PLANTED}]}}
- {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {selector: {matchLabels: {app: db}}, template: {metadata: {labels: {app: db}}, spec: *spec}}}
- {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {selector: {matchLabels: {app: agent}}, template: {metadata: {labels: {app: agent}}, spec: *spec}}}
- {apiVersion: v1, kind: ReplicationController, metadata: {name: old}, spec: {template: {metadata: {labels: {app: old}}, spec: *spec}}}
- {apiVersion: batch/v1, kind: CronJob, metadata: {name: report}, spec: {schedule: "@daily", jobTemplate: {spec: {template: {spec: {<<: *spec, restartPolicy: Never}}}}}}
- {apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: foreign, uid: foreign}, revision: 1, data: {password: PLANTED}}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: flocks.example.com}
  spec:
    group: example.com
    scope: Namespaced
    names: {kind: Flock, plural: flocks}
    versions:
    - name: v1
      served: true
      storage: true
      subresources: {scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
- {apiVersion: example.com/v1, kind: Flock, metadata: {name: geese, uid: geese, annotations: *copies}, spec: {size: 3, password: PLANTED}}
- {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: geese}, spec: {maxUnavailable: 1, selector: {matchLabels: {app: geese}}}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: geese-0
    uid: geese-0
    labels: {app: geese}
    ownerReferences: [{apiVersion: example.com/v1, kind: Flock, name: geese, uid: geese, controller: true}]
    managedFields: [{manager: PLANTED, operation: Update}]
  spec: {<<: *spec, nodeName: node-1, ephemeralContainers: [{name: debug, image: debug, env: [{name: A, value: PLANTED}]}]}
  status: {phase: Running, containerStatuses: [{name: main, lastState: {terminated: {message: PLANTED}}}]}
