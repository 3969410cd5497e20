# Applying a Service again keeps what the server allocated.
- object: {apiVersion: v1, kind: Service, metadata: {name: s}, spec: {type: NodePort, selector: {app: a}, ports: [{name: a, port: 80}]}}
- {name: create, apply: {}, manager: m, show: [spec], owners: true}
- {name: add a port, apply: {spec.ports.1: {name: b, port: 53, protocol: UDP}}, manager: m, show: [spec.ports], owners: true}
- {name: change the type, apply: {spec.type: ClusterIP}, manager: m, show: [spec]}
- object: {apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {k: v}}
- {name: a secret's stringData, apply: {}, manager: m, show: [data, stringData], owners: true}
- {name: another key, apply: {stringData: {l: w}}, manager: m, show: [data], owners: true}
