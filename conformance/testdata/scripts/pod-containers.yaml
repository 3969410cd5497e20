# The names, images and policies of a pod's containers.
- object: {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {schedulerName: none, automountServiceAccountToken: false, containers: [{name: a, image: "app:1"}]}}
- {name: defaults, try: {}, show: [spec, status]}
- {name: none, try: {spec.containers: []}}
- {name: empty, try: {spec.containers: [{}, {}]}}
- {name: bad names, try: {spec.containers: [{name: A, image: i}, {name: a.b, image: i}, {name: xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx, image: i}, {name: a-, image: i}]}}
- {name: same name, try: {spec.containers.1: {name: a, image: i}, spec.initContainers: [{name: a, image: i}, {name: b, image: i}, {name: b, image: i}]}}
- {name: spaces in an image, try: {spec.containers.0.image: " i", spec.initContainers: [{name: b, image: "i "}, {name: c, image: " "}]}}
- {name: policies, try: {spec.containers.0.imagePullPolicy: always, spec.containers.0.terminationMessagePolicy: Logs}}
- {name: restart policy, try: {spec.containers.0.restartPolicy: Always}, show: [spec.containers.0.restartPolicy]}
- {name: restart rules are dropped, try: {spec.containers.0.restartPolicyRules: [{action: Restart}]}, show: [spec.containers.0]}
- {name: ephemeral on create, try: {spec.ephemeralContainers: [{name: e, image: i}]}}
- {name: resize policy, try: {spec.containers.0.resizePolicy: [{resourceName: cpu, restartPolicy: RestartContainer}], spec.containers.0.resources.requests.memory: 1Gi}, show: [spec.containers.0.resizePolicy]}
- {name: bad resize policy, try: {spec.containers.0.resizePolicy: [{resourceName: cpu, restartPolicy: x}, {resourceName: cpu}, {resourceName: storage, restartPolicy: NotRequired}, {restartPolicy: NotRequired}]}}
- {name: resize without restarts, try: {spec.restartPolicy: Never, spec.containers.0.resizePolicy: [{resourceName: cpu, restartPolicy: RestartContainer}]}}
- name: pull policies
  try:
    spec.containers: [{name: a, image: app}, {name: b, image: "app:latest"}, {name: c, image: "host:5000/app"}, {name: d, image: App}, {name: e, image: "app@sha256:xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"},
      {name: f, image: "app:latest@sha256:0123456789012345678901234567890123456789012345678901234567890123"}, {name: g, image: "Host.io/a_b/c--d"}, {name: h, image: "${IMAGE}"}, {name: i, image: "app:"}, {name: j, image: "app:latest@sha256:1"}]
  show: [spec.containers]
- {name: unknown restart policy, try: {spec.containers.0.restartPolicy: x, spec.initContainers: [{name: i, image: i, restartPolicy: x}]}, show: [spec.containers.0.restartPolicy, spec.initContainers.0.restartPolicy]}
- {name: known restart policies, try: {spec.containers.0.restartPolicy: Never, spec.initContainers: [{name: i, image: i, restartPolicy: OnFailure}]}, show: [spec.containers.0.restartPolicy, spec.initContainers.0.restartPolicy]}
