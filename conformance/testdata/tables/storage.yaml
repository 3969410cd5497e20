# The rows of volumes, claims, classes and CSI kinds.
- path: /api/v1/persistentvolumes
  object: {spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteMany, ReadWriteOnce, ReadOnlyMany], csi: {driver: example.com, volumeHandle: a}}}
  rows:
  - {name: new}
  - {name: annotated, with: {metadata.annotations: {volume.beta.kubernetes.io/storage-class: old}, spec.accessModes: [ReadWriteOncePod]}}
  - name: failed
    with: {spec.claimRef: {namespace: $NS, name: data}, spec.storageClassName: fast, spec.volumeAttributesClassName: gold, spec.volumeMode: Block}
    status: {phase: Failed, reason: Broken}
  - {name: terminating, with: &held {metadata.finalizers: [example.com/hold], spec.storageClassName: $NS}, deleted: true, status: {phase: Available}}
- path: /api/v1/namespaces/$NS/persistentvolumeclaims
  object: {spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  rows:
  - {name: new}
  - {name: annotated, with: {metadata.annotations: {volume.beta.kubernetes.io/storage-class: old}, spec.storageClassName: null}}
  - {name: named, with: {spec.volumeName: disk, spec.volumeAttributesClassName: gold}}
  - {name: bound, with: {spec.volumeName: disk}, status: &bound {phase: Bound, capacity: {storage: 2Gi}, accessModes: [ReadWriteMany]}}
  - {name: terminating, with: *held, deleted: true, status: *bound}
- path: /apis/storage.k8s.io/v1/storageclasses
  object: {provisioner: example.com/disk}
  rows:
  - {name: plain}
  - {name: default, with: {metadata.annotations: {storageclass.kubernetes.io/is-default-class: "true"}, reclaimPolicy: Retain, allowVolumeExpansion: true}}
  - {name: beta default, with: {metadata.annotations: {storageclass.beta.kubernetes.io/is-default-class: "true"}, volumeBindingMode: WaitForFirstConsumer}}
- path: /apis/storage.k8s.io/v1/volumeattachments
  object: {spec: {attacher: example.com, nodeName: one, source: {persistentVolumeName: disk}}}
  rows: [{name: new}, {name: attached, status: {attached: true}}]
- {path: /apis/storage.k8s.io/v1/volumeattributesclasses, object: {driverName: example.com, parameters: {a: b}}, rows: [{name: plain}]}
- path: /apis/storage.k8s.io/v1/csidrivers
  object: {}
  rows:
  - {name: plain}
  - name: full
    with:
      spec: {attachRequired: false, podInfoOnMount: true, storageCapacity: true, requiresRepublish: true,
             tokenRequests: [{audience: a}, {audience: b}], volumeLifecycleModes: [Persistent, Ephemeral]}
- {path: /apis/storage.k8s.io/v1/csinodes, object: {spec: {drivers: [{name: example.com, nodeID: a}]}}, rows: [{name: plain}]}
- {path: /apis/storage.k8s.io/v1/namespaces/$NS/csistoragecapacities, object: {storageClassName: fast, capacity: 1Gi}, rows: [{name: plain}]}
