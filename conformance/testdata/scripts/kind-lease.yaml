# The checks of a Lease.
- object: {apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: a}}
- {name: empty, try: {}, show: [.]}
- {name: zeros, try: {spec: {leaseDurationSeconds: 0, leaseTransitions: 0}}}
- {name: negative, try: {spec: {leaseDurationSeconds: -1, leaseTransitions: -1}}}
- {name: coordinated election is off, try: {spec: {strategy: Other, preferredHolder: a}}, show: [spec]}
- {name: create, create: {spec: {holderIdentity: a, leaseDurationSeconds: 15}}}
- {name: another holder, update: {spec.holderIdentity: b, spec.leaseTransitions: 1}, show: [spec]}
- {name: no duration, update: {spec.leaseDurationSeconds: 0}}
