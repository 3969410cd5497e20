# Topology spread constraints.
- object: {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {schedulerName: none, automountServiceAccountToken: false, containers: [{name: a, image: "app:1"}]}}
- {name: empty, try: {spec.topologySpreadConstraints: [{}]}}
- {name: twice, try: {spec.topologySpreadConstraints: [{maxSkew: 1, topologyKey: z, whenUnsatisfiable: DoNotSchedule}, {maxSkew: 2, topologyKey: z, whenUnsatisfiable: DoNotSchedule}]}}
- {name: options, try: {spec.topologySpreadConstraints: [{maxSkew: 1, topologyKey: "a b", whenUnsatisfiable: ScheduleAnyway, minDomains: 0, nodeAffinityPolicy: x, nodeTaintsPolicy: x, labelSelector: {matchLabels: {a: "-"}}}]}}
- {name: no selector, try: {spec.topologySpreadConstraints: [{maxSkew: 1, topologyKey: failure-domain.beta.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule}]}}
- {name: keys are merged, try: {metadata.labels: {a: b}, spec.topologySpreadConstraints: [{maxSkew: 1, topologyKey: z, whenUnsatisfiable: DoNotSchedule, labelSelector: {}, matchLabelKeys: [a, c]}]}, show: [spec.topologySpreadConstraints]}
- {name: keys without a selector, try: {spec.topologySpreadConstraints: [{maxSkew: 1, topologyKey: z, whenUnsatisfiable: DoNotSchedule, matchLabelKeys: ["-"]}]}}
- {name: bad key, try: {spec.topologySpreadConstraints: [{maxSkew: 1, topologyKey: z, whenUnsatisfiable: DoNotSchedule, labelSelector: {}, matchLabelKeys: ["-"]}]}}
- {name: key in the selector, try: {metadata.labels: {a: b}, spec.topologySpreadConstraints: [{maxSkew: 1, topologyKey: z, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {a: b}}, matchLabelKeys: [a]}]}}
