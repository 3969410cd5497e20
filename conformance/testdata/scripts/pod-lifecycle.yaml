# Lifecycle hooks.
- object: {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {schedulerName: none, automountServiceAccountToken: false, containers: [{name: a, image: "app:1"}]}}
- {name: defaults, try: {spec.containers.0.lifecycle: {postStart: {httpGet: {port: 1}}, preStop: {sleep: {seconds: 0}}, stopSignal: SIGINT}}, show: [spec.containers.0.lifecycle]}
- {name: no handler, try: {spec.containers.0.lifecycle: {postStart: {}, preStop: {exec: {}}}}}
- {name: two handlers, try: {spec.containers.0.lifecycle.preStop: {tcpSocket: {port: 0}, sleep: {seconds: 1}}}}
- {name: sleep beyond the grace period, try: {spec.containers.0.lifecycle: {preStop: {sleep: {seconds: 31}}, postStart: {sleep: {seconds: -1}}}}}
- {name: sleep within it, try: {spec.terminationGracePeriodSeconds: 60, spec.containers.0.lifecycle.preStop.sleep.seconds: 60}}
- {name: tcp, try: {spec.containers.0.lifecycle.preStop.tcpSocket.port: 1}}
- {name: negative grace period, try: {spec.terminationGracePeriodSeconds: -5}, show: [spec.terminationGracePeriodSeconds]}
- {name: only a stop signal, try: {spec.containers.0.lifecycle.stopSignal: SIGINT}, show: [spec.containers.0.lifecycle]}
