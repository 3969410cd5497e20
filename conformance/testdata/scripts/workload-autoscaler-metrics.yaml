# The metrics of a HorizontalPodAutoscaler.
- object:
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: a}
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}
      maxReplicas: 3
- name: every source
  try:
    spec.metrics:
    - {type: Resource, resource: &cpu {name: cpu, target: {type: Utilization, averageUtilization: 150}}}
    - {type: ContainerResource, containerResource: {name: memory, container: c, target: &average {type: AverageValue, averageValue: 1Gi}}}
    - {type: Pods, pods: &pods {metric: {name: m}, target: *average}}
    - {type: Object, object: {describedObject: {kind: Service, name: s}, metric: {name: m}, target: &value {type: Value, value: 1}}}
    - {type: External, external: {metric: {name: m}, target: *average}}
  show: [spec.metrics]
- {name: no type, try: {spec.metrics: [{}]}}
- {name: unknown type, try: {spec.metrics: [{type: Other, resource: *cpu}]}}
- {name: no sources, try: {spec.metrics: [{type: Resource}, {type: ContainerResource}, {type: Pods}, {type: Object}, {type: External}]}}
- {name: wrong source, try: {spec.metrics: [{type: Pods, resource: *cpu}]}}
- {name: two sources, try: {spec.metrics: [{type: Resource, resource: {}, pods: *pods}]}}
- {name: empty sources, try: {spec.metrics: [{type: Resource, resource: {}}, {type: ContainerResource, containerResource: {}}, {type: Pods, pods: {}}, {type: Object, object: {}}, {type: External, external: {}}]}}
- {name: bad target, try: {spec.metrics: [{type: Resource, resource: {name: cpu, target: {type: Other, value: 0, averageValue: -1, averageUtilization: 0}}}]}}
- {name: two external targets, try: {spec.metrics: [{type: External, external: {metric: {name: a/b}, target: {type: Value, value: 1, averageValue: 1}}}]}}
- {name: two object targets, try: {spec.metrics: [{type: Object, object: {describedObject: {kind: A, name: a}, metric: {name: m}, target: {type: Value, value: 1, averageValue: 1}}}]}}
- {name: bad object version, try: {spec.metrics: [{type: Object, object: {describedObject: {apiVersion: a/b/c, kind: A, name: a}, metric: {name: m}, target: *value}}]}}
- {name: bad container, try: {spec.metrics: [{type: ContainerResource, containerResource: {name: gpu, container: C, target: {type: Value, averageValue: 1, averageUtilization: 1}}}]}}
- {name: other resources, try: {spec.metrics: [{type: Resource, resource: {name: gpu, target: *average}}, {type: ContainerResource, containerResource: {name: example.com/gpu, container: c, target: *average}}]}}
