# A pod tolerates a lost node for five minutes, unless it says otherwise.
- object: {apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {nodeName: $NS-absent, containers: [{name: a, image: a}]}}
- {name: one of its own, try: {spec.tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 5}]}, show: &all [spec.tolerations]}
- {name: another effect, try: {spec.tolerations: [{operator: Exists, effect: NoSchedule}]}, show: *all}
- {name: any key, try: {spec.tolerations: [{operator: Exists, effect: NoExecute}]}, show: *all}
- {name: a value, try: {spec.tolerations: [{key: node.kubernetes.io/not-ready, value: a}]}, show: *all}
- {name: create, create: {}}
- {name: an update that leaves them out, update: {spec.tolerations: null}, show: *all}
- {name: a patch that replaces them, patch: {spec: {tolerations: [{key: a, operator: Exists}]}}, show: *all}
- {name: a status that leaves them out, subresource: status, update: {spec.tolerations: null}, show: *all}
