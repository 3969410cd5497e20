# Probes and their handlers.
- object: {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {schedulerName: none, automountServiceAccountToken: false, containers: [{name: a, image: "app:1"}]}}
- {name: defaults, try: {spec.containers.0.livenessProbe: {httpGet: {port: http}}, spec.containers.0.readinessProbe: {grpc: {port: 1}, successThreshold: 2}, spec.containers.0.startupProbe: {exec: {command: [a]}}}, show: [spec.containers.0]}
- {name: no handler, try: {spec.containers.0.livenessProbe: {}}}
- {name: many handlers, try: {spec.containers.0.livenessProbe: {exec: {}, httpGet: {}, tcpSocket: {}, grpc: {}}}}
- {name: http, try: {spec.containers.0.livenessProbe.httpGet: {port: 0, scheme: http, httpHeaders: [{name: "a b"}]}}}
- {name: ports, try: {spec.containers.0.livenessProbe.tcpSocket.port: "80", spec.containers.0.readinessProbe.grpc.port: 70000, spec.containers.0.startupProbe.tcpSocket.port: ""}}
- {name: negative numbers, try: {spec.containers.0.readinessProbe: {tcpSocket: {port: 1}, initialDelaySeconds: -1, timeoutSeconds: -1, periodSeconds: -1, successThreshold: -1, failureThreshold: -1}}}
- {name: success thresholds, try: {spec.containers.0.livenessProbe: {tcpSocket: {port: 1}, successThreshold: 2}, spec.containers.0.startupProbe: {tcpSocket: {port: 1}, successThreshold: 2}}}
- {name: grace periods, try: {spec.containers.0.livenessProbe: {tcpSocket: {port: 1}, terminationGracePeriodSeconds: 0}, spec.containers.0.readinessProbe: {tcpSocket: {port: 1}, terminationGracePeriodSeconds: 5}}}
