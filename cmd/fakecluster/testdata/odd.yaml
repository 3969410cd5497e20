apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: v1
kind: Pod
metadata: {name: big, namespace: shop}
spec: {containers: [{name: main, image: app, resources: {requests: {cpu: 100}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: crashed, namespace: shop}
spec: {nodeName: node-1, restartPolicy: Never, containers: [{name: main, image: app}]}
status: {phase: Failed}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: twin}
spec:
  selector: {matchLabels: {app: twin}}
  template:
    metadata: {labels: {app: twin}}
    spec: {serviceAccountName: absent, containers: [{name: main, image: app}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: twin}
spec:
  schedule: "*/10 * * * *"
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: app}]}}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: gate}
---
apiVersion: example.com/v1
kind: Thing
metadata: {name: one}
