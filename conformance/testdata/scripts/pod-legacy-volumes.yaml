# Volumes of the in-tree storage plugins.
- object: {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {schedulerName: none, automountServiceAccountToken: false, containers: [{name: a, image: "app:1"}]}}
- {name: incomplete, try: {spec.volumes: [{name: a, gitRepo: {}}, {name: b, gcePersistentDisk: {}}, {name: c, awsElasticBlockStore: {}}, {name: d, iscsi: {}}, {name: e, glusterfs: {}}, {name: f, flocker: {}}, {name: g, rbd: {}}, {name: h, cinder: {}}, {name: i, cephfs: {}}, {name: j, quobyte: {}}, {name: k, fc: {}}, {name: l, flexVolume: {}}, {name: m, azureFile: {}}, {name: o, vsphereVolume: {}}, {name: p, photonPersistentDisk: {}}, {name: q, portworxVolume: {}}, {name: r, azureDisk: {}}, {name: s, storageos: {}}, {name: t, scaleIO: {}}]}}
- name: defaults and warnings
  try:
    spec.volumes: [{name: a, gitRepo: {repository: r}}, {name: b, gcePersistentDisk: {pdName: p}}, {name: c, awsElasticBlockStore: {volumeID: v}},
      {name: d, iscsi: {targetPortal: t, iqn: "iqn.2001-04.com.example:a", lun: 0}}, {name: e, glusterfs: {endpoints: e, path: p}}, {name: f, flocker: {datasetName: d}},
      {name: g, rbd: {monitors: [m], image: i}}, {name: h, cinder: {volumeID: v}}, {name: i, cephfs: {monitors: [m]}}, {name: j, quobyte: {registry: "r:1", volume: v}},
      {name: k, fc: {wwids: [w]}}, {name: l, flexVolume: {driver: d}}, {name: m, azureFile: {secretName: s, shareName: s}}, {name: o, vsphereVolume: {volumePath: v}},
      {name: p, photonPersistentDisk: {pdID: p}}, {name: q, portworxVolume: {volumeID: v}}, {name: r, azureDisk: {diskName: d, diskURI: "https://example.com/d"}},
      {name: s, storageos: {volumeName: v}}, {name: t, scaleIO: {gateway: g, system: s, volumeName: v, secretRef: {name: s}}}]
  show: [spec.volumes]
- {name: disks, try: {spec.volumes: [{name: a, gcePersistentDisk: {pdName: p, partition: 256}}, {name: b, awsElasticBlockStore: {volumeID: v, partition: -1}}, {name: c, cinder: {volumeID: v, secretRef: {}}}, {name: d, azureDisk: {diskName: d, diskURI: "https://example.com/d", kind: x, cachingMode: x}}]}}
- {name: iSCSI, try: {spec.volumes: [{name: a, iscsi: {targetPortal: t, iqn: x, lun: 256, chapAuthSession: true, initiatorName: x}}]}}
- {name: fibre channel, try: {spec.volumes: [{name: a, fc: {targetWWNs: [a], wwids: [b]}}, {name: b, fc: {targetWWNs: [a], lun: 256}}]}}
