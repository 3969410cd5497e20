# The update strategy and the retention policy of a StatefulSet.
- object:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: a}
    spec:
      replicas: 0
      selector: {matchLabels: {app: a}}
      template: {metadata: {labels: {app: a}}, spec: {containers: [{name: c, image: "i:1"}]}}
- {name: type alone, try: {spec.updateStrategy.type: RollingUpdate}, show: [spec.updateStrategy]}
- {name: empty parameters, try: {spec.updateStrategy: {type: RollingUpdate, rollingUpdate: {}}}, show: [spec.updateStrategy]}
- {name: partition alone, try: {spec.updateStrategy.rollingUpdate.partition: 2}, show: [spec.updateStrategy]}
- {name: negative partition, try: {spec.updateStrategy.rollingUpdate.partition: -1}}
- {name: maxUnavailable is dropped, try: {spec.updateStrategy.rollingUpdate.maxUnavailable: 0}, show: [spec.updateStrategy]}
- {name: on delete, try: {spec.updateStrategy.type: OnDelete}, show: [spec.updateStrategy]}
- {name: on delete with parameters, try: {spec.updateStrategy: {type: OnDelete, rollingUpdate: {partition: 1}}}}
- {name: on delete with empty parameters, try: {spec.updateStrategy: {type: OnDelete, rollingUpdate: {}}}}
- {name: unknown, try: {spec.updateStrategy.type: Other}}
- {name: half a retention policy, try: {spec.persistentVolumeClaimRetentionPolicy.whenScaled: Delete}, show: [spec.persistentVolumeClaimRetentionPolicy]}
- {name: unknown retention, try: {spec.persistentVolumeClaimRetentionPolicy: {whenScaled: Keep, whenDeleted: Drop}}}
