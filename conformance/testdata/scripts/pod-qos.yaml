# The QoS class that a new pod gets.
- object: {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {schedulerName: none, automountServiceAccountToken: false, containers: [{name: a, image: "app:1"}]}}
- {name: nothing, try: {}, show: [status.qosClass]}
- {name: zero, try: {spec.containers.0.resources.requests.cpu: 0}, show: [status.qosClass]}
- {name: other resources, try: {spec.containers.0.resources.limits.ephemeral-storage: 1Gi}, show: [status.qosClass]}
- {name: one limit, try: {spec.containers.0.resources.limits.cpu: 1}, show: [status.qosClass]}
- {name: both limits, try: {spec.containers.0.resources.limits: {cpu: 1, memory: 1Gi}}, show: [status.qosClass]}
- {name: lower request, try: {spec.containers.0.resources: {limits: {cpu: 1, memory: 1Gi}, requests: {cpu: 0}}}, show: [status.qosClass]}
- {name: an init container without, try: {spec.containers.0.resources.limits: {cpu: 1, memory: 1Gi}, spec.initContainers: [{name: i, image: i}]}, show: [status.qosClass]}
- {name: a given status, try: {status: {phase: Running}}, show: [status]}
