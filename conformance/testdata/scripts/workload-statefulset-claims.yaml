# The claim templates of a StatefulSet.
- object:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: a}
    spec:
      replicas: 0
      selector: {matchLabels: {app: a}}
      template: {metadata: {labels: {app: a}}, spec: {containers: [{name: c, image: "i:1", volumeMounts: [{name: data, mountPath: /data}]}]}}
      volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
- {name: defaults, try: {}, show: [spec.volumeClaimTemplates]}
- {name: given status and kind, try: {spec.volumeClaimTemplates.0.status.phase: Bound, spec.volumeClaimTemplates.0.kind: Other}, show: [spec.volumeClaimTemplates]}
- {name: a volume of the same name, try: {spec.template.spec.volumes: [{name: data, emptyDir: {}}]}}
- {name: mount without a claim, try: {spec.volumeClaimTemplates: null}}
- {name: empty claim, try: {spec.volumeClaimTemplates.0.spec: {}}}
- {name: nameless claim, try: {spec.volumeClaimTemplates.0.metadata: {}, spec.template.spec.containers.0.volumeMounts: null}}
- {name: badly named claim, try: {spec.volumeClaimTemplates.0.metadata.name: a.b, spec.template.spec.containers.0.volumeMounts: null}}
- {name: a bad volume beside the claim, try: {spec.template.spec.volumes: [{name: B, emptyDir: {}}]}}
- {name: two claims of one name, try: {spec.volumeClaimTemplates.1: {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}
- {name: block device, try: {spec.volumeClaimTemplates.0.spec.volumeMode: Block, spec.template.spec.containers.0: {name: c, image: "i:1", volumeDevices: [{name: data, devicePath: /dev/a}]}}}
- {name: fractional bytes, try: {spec.volumeClaimTemplates.0.spec.resources.requests.storage: 1500m}}
- {name: create, create: {}}
- {name: resize, update: {spec.volumeClaimTemplates.0.spec.resources.requests.storage: 2Gi}}
- {name: the same size in other units, update: {spec.volumeClaimTemplates.0.spec.resources.requests.storage: 1024Mi}, show: [metadata.generation]}
- {name: without defaults, update: {spec.volumeClaimTemplates.0.status: null, spec.volumeClaimTemplates.0.kind: null, spec.volumeClaimTemplates.0.apiVersion: null}, show: [metadata.generation]}
