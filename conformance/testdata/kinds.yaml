# One minimal object of each kind that Kubernetes 1.34 stores, with a merge patch
# that changes something besides its metadata.
- object: {apiVersion: v1, kind: ConfigMap}
  patch: {data: {a: b}}
- object: {apiVersion: v1, kind: Endpoints}
  patch: {subsets: [{addresses: [{ip: 192.0.2.1}]}]}
- object: {apiVersion: v1, kind: LimitRange}
  patch: {spec: {limits: [{type: PersistentVolumeClaim, max: {storage: 1Ti}}]}}
- object: {apiVersion: v1, kind: Namespace}
- object: {apiVersion: v1, kind: Node}
  patch: {spec: {unschedulable: true}}
- object:
    apiVersion: v1
    kind: PersistentVolume
    spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /data}, storageClassName: other}
  patch: {spec: {persistentVolumeReclaimPolicy: Delete}}
- object:
    apiVersion: v1
    kind: PersistentVolumeClaim
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  patch: {spec: {volumeName: absent}}
- object: {apiVersion: v1, kind: Pod, spec: &pod {containers: [{name: main, image: "example.com/app:1"}]}}
  patch: {spec: {activeDeadlineSeconds: 100}}
- object: {apiVersion: v1, kind: PodTemplate, template: &template {metadata: {labels: {app: a}}, spec: *pod}}
  patch: {template: {spec: {hostname: h}}}
- object: {apiVersion: v1, kind: ReplicationController, spec: {replicas: 0, template: *template}}
  patch: {spec: {minReadySeconds: 1}}
- object: {apiVersion: v1, kind: ResourceQuota}
  patch: {spec: {hard: {services.loadbalancers: "9"}}}
- object: {apiVersion: v1, kind: Secret}
  patch: {data: {a: Yg==}}
- object: {apiVersion: v1, kind: Service, spec: {ports: [{port: 80}]}}
  patch: {spec: {selector: {a: b}}}
- object: {apiVersion: v1, kind: ServiceAccount}
  patch: {automountServiceAccountToken: false}
- object: {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration}
  patch: &hooks {webhooks: [{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: "https://hook.invalid"}}]}
- object: {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration}
  patch: *hooks
- object:
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    spec:
      validations: [{expression: "true"}]
      matchConstraints: {resourceRules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [things]}]}
  patch: {spec: {failurePolicy: Ignore}}
- object: {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, spec: {policyName: absent, validationActions: [Audit]}}
  patch: {spec: {validationActions: [Warn]}}
- object: {apiVersion: apps/v1, kind: ControllerRevision, revision: 1, data: {a: b}}
  patch: {revision: 2}
- object: {apiVersion: apps/v1, kind: DaemonSet, spec: {selector: &selector {matchLabels: {app: a}}, template: *template}}
  patch: {spec: {minReadySeconds: 1}}
- object: {apiVersion: apps/v1, kind: Deployment, spec: {replicas: 0, paused: true, selector: *selector, template: *template}}
  patch: {spec: {minReadySeconds: 1}}
- object: {apiVersion: apps/v1, kind: ReplicaSet, spec: {replicas: 0, selector: *selector, template: *template}}
  patch: {spec: {minReadySeconds: 1}}
- object: {apiVersion: apps/v1, kind: StatefulSet, spec: {replicas: 0, selector: *selector, template: *template}}
  patch: {spec: {minReadySeconds: 1}}
- object: {apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, spec: &hpa {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}}
  patch: {spec: {maxReplicas: 3}}
- object: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, spec: *hpa}
  patch: {spec: {maxReplicas: 3}}
- object:
    apiVersion: batch/v1
    kind: Job
    spec: &job {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: main, image: "example.com/app:1"}]}}}
  patch: {spec: {parallelism: 2}}
- object: {apiVersion: batch/v1, kind: CronJob, spec: {schedule: "@yearly", jobTemplate: {spec: *job}}}
  patch: {spec: {suspend: true}}
- object:
    apiVersion: certificates.k8s.io/v1
    kind: CertificateSigningRequest
    spec:
      signerName: example.com/signer
      usages: [client auth]
      request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHUk1FVUNBUUF3RWpFUU1BNEdBMVVFQXd3SFpYaGhiWEJzWlRBcU1BVUdBeXRsY0FNaEFKWU5rN2U3RTVXZwpjUGpyL2pJWkJabEExZUZTbEUyaUFpeUFMRmdYS0YvZW9BQXdCUVlESzJWd0EwRUFqUUtBcTBmY3YrMGZTanhKClRDeldjR1NDVFh4aDFTNUhzc2xLNEl5bityMWpMbmdYM2hLTVU2Q2s5N3JkZmJKZ3hUTWJOMWNoME93VW95SzQKZXFZSUNRPT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==
- object: {apiVersion: coordination.k8s.io/v1, kind: Lease}
  patch: {spec: {holderIdentity: a}}
- object: {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4}
  patch: {endpoints: [{addresses: [192.0.2.1]}]}
- object: {apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: FlowSchema, spec: {priorityLevelConfiguration: {name: catch-all}}}
  patch: {spec: {matchingPrecedence: 9999}}
- object: {apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: PriorityLevelConfiguration, spec: {type: Limited, limited: {limitResponse: {type: Reject}}}}
  patch: {spec: {limited: {nominalConcurrencyShares: 1}}}
- object: {apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {defaultBackend: {service: {name: a, port: {number: 80}}}}}
  patch: {spec: {ingressClassName: a}}
- object: {apiVersion: networking.k8s.io/v1, kind: IngressClass, spec: {controller: example.com/a}}
  patch: {spec: {parameters: {kind: Thing, name: a, scope: Cluster}}}
- object: {apiVersion: networking.k8s.io/v1, kind: IPAddress, metadata: {name: 192.0.2.1}, spec: {parentRef: {group: example.com, resource: things, name: a}}}
- object: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy}
  patch: {spec: {podSelector: *selector}}
- object: {apiVersion: networking.k8s.io/v1, kind: ServiceCIDR, spec: {cidrs: [192.0.2.0/24]}}
- object: {apiVersion: node.k8s.io/v1, kind: RuntimeClass, handler: a}
  patch: {overhead: {podFixed: {cpu: 1m}}}
- object: {apiVersion: policy/v1, kind: PodDisruptionBudget}
  patch: {spec: {minAvailable: 1}}
- object: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole}
  patch: &rules {rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
- object: {apiVersion: rbac.authorization.k8s.io/v1, kind: Role}
  patch: *rules
- object: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, roleRef: &role {kind: ClusterRole, name: absent}}
  patch: &subjects {subjects: [{kind: User, name: a}]}
- object: {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: *role}
  patch: *subjects
- object: {apiVersion: resource.k8s.io/v1, kind: DeviceClass}
  patch: {spec: {selectors: [{cel: {expression: "true"}}]}}
- object: {apiVersion: resource.k8s.io/v1, kind: ResourceClaim}
- object: {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate}
- object: {apiVersion: resource.k8s.io/v1, kind: ResourceSlice, spec: {driver: example.com, allNodes: true, pool: {name: a, resourceSliceCount: 1}}}
  patch: {spec: {pool: {generation: 2}}}
- object: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, value: 1}
  patch: {description: a}
- object: {apiVersion: storage.k8s.io/v1, kind: CSIDriver}
  patch: {spec: {requiresRepublish: true}}
- object: {apiVersion: storage.k8s.io/v1, kind: CSINode}
  patch: {spec: {drivers: [{name: a, nodeID: a}]}}
- object: {apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, storageClassName: a}
  patch: {capacity: 1Gi}
- object: {apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.com/a}
  patch: {allowVolumeExpansion: true}
- object: {apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, spec: {attacher: a, nodeName: a, source: {persistentVolumeName: a}}}
- object: {apiVersion: storage.k8s.io/v1, kind: VolumeAttributesClass, driverName: a, parameters: {a: b}}
- object: {apiVersion: events.k8s.io/v1, kind: Event, eventTime: "2020-01-01T00:00:00.000000Z", regarding: {namespace: other}, reportingController: c, reportingInstance: i, action: A, reason: R, type: Normal}
