# The rows of nodes, namespaces, configuration and classes.
- path: /api/v1/nodes
  object: {spec: {taints: [{key: example.com/unused, effect: NoSchedule}]}}
  rows:
  - {name: bare}
  - {name: roles, with: {metadata.labels: {node-role.kubernetes.io/worker: "", node-role.kubernetes.io/control-plane: x, kubernetes.io/role: edge}}}
  - name: ready
    with:
      status:
        conditions: [{type: MemoryPressure, status: "True"}, {type: Ready, status: "True"}]
        addresses: [{type: Hostname, address: a}, {type: InternalIP, address: 10.0.0.2}, {type: InternalIP, address: 10.0.0.1}, {type: ExternalIP, address: 192.0.2.1}]
        nodeInfo: {kubeletVersion: v1.34.3, osImage: Debian, kernelVersion: 6.1.0, architecture: amd64, containerRuntimeVersion: "containerd://2.1"}
  - {name: cordoned, with: {spec.unschedulable: true, status.conditions: [{type: Ready, status: "False"}]}}
  - {name: silent, with: {status.conditions: [{type: Ready, status: Unknown}]}}
- {path: /api/v1/namespaces, object: {}, rows: [{name: new}]}
- path: /api/v1/namespaces/$NS/configmaps
  object: {}
  rows: [{name: empty}, {name: both, with: {data: {a: b}, binaryData: {c: YQ==}}, get: both}]
- path: /api/v1/namespaces/$NS/secrets
  object: {}
  rows: [{name: empty}, {name: typed, with: {type: example.com/key, data: {a: YQ==, b: YQ==}}}]
- path: /api/v1/namespaces/$NS/limitranges
  object: {spec: {limits: [{type: Container, max: {cpu: 1}}]}}
  rows: [{name: cpu}]
- path: /api/v1/namespaces/$NS/resourcequotas
  object: {spec: {hard: &hard {pods: 10, requests.cpu: 2, limits.memory: 1Gi, limits.cpu: 4, count/jobs.batch: 3}}}
  rows: [{name: new}, {name: used, status: {hard: *hard, used: {pods: 1, requests.cpu: 500m, limits.memory: 64Mi}}}]
- path: /apis/coordination.k8s.io/v1/namespaces/$NS/leases
  object: {}
  rows: [{name: free}, {name: held, with: {spec.holderIdentity: me}}]
- path: /apis/scheduling.k8s.io/v1/priorityclasses
  object: {value: 1000}
  rows: [{name: plain}, {name: polite, with: {preemptionPolicy: Never, globalDefault: true}}]
- {path: /apis/node.k8s.io/v1/runtimeclasses, object: {handler: runc}, rows: [{name: plain}]}
- path: /apis/flowcontrol.apiserver.k8s.io/v1/flowschemas
  object: {spec: {priorityLevelConfiguration: {name: low}, matchingPrecedence: 500}}
  rows: [{name: plain}, {name: by user, with: {spec.distinguisherMethod.type: ByUser}}]
- path: /apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations
  object: {spec: {type: Limited, limited: {limitResponse: {type: Reject}}}}
  rows: [{name: rejects}, {name: queues, with: {spec.limited.limitResponse: {type: Queue, queuing: {queues: 16, handSize: 4, queueLengthLimit: 9}}}}]
- {path: /apis/resource.k8s.io/v1/deviceclasses, object: {}, rows: [{name: plain}]}
- {path: /apis/resource.k8s.io/v1/namespaces/$NS/resourceclaims, object: {}, rows: [{name: plain}]}
- {path: /apis/resource.k8s.io/v1/namespaces/$NS/resourceclaimtemplates, object: {}, rows: [{name: plain}]}
- path: /apis/resource.k8s.io/v1/resourceslices
  object: {spec: {driver: gpu.example.com, pool: {name: pool, resourceSliceCount: 1}}}
  rows: [{name: local, with: {spec.nodeName: one}}, {name: shared, with: {spec.allNodes: true}}]
