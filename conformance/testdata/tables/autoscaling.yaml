# The rows of autoscalers, with each sort of metric.
- path: /apis/autoscaling/v1/namespaces/$NS/horizontalpodautoscalers
  object: &autoscaler {spec: {maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}
  rows:
  - {name: old default}
  - {name: old measured, with: {spec.minReplicas: 2, spec.targetCPUUtilizationPercentage: 60}, status: {currentReplicas: 3, currentCPUUtilizationPercentage: 45}}
- path: /apis/autoscaling/v2/namespaces/$NS/horizontalpodautoscalers
  object: *autoscaler
  rows:
  - {name: default}
  - name: resources
    with:
      spec.metrics: &resources
      - &cpu {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
      - &memory {type: Resource, resource: {name: memory, target: &average {type: AverageValue, averageValue: 1Gi}}}
  - name: resources measured
    with: {spec.metrics: *resources}
    status:
      currentReplicas: 2
      currentMetrics:
      - {type: Resource, resource: {name: cpu, current: {averageUtilization: 20, averageValue: 200m}}}
      - {type: Resource, resource: {name: memory, current: &current {averageValue: 512Mi}}}
  - name: container and pods
    with:
      spec.metrics: &pods
      - {type: ContainerResource, containerResource: {name: cpu, container: a, target: {type: Utilization, averageUtilization: 50}}}
      - &perPod {type: Pods, pods: {metric: &metric {name: load}, target: *average}}
  - name: container and pods measured
    with: {spec.metrics: *pods}
    status:
      currentMetrics:
      - {type: ContainerResource, containerResource: {name: cpu, container: a, current: {averageUtilization: 20}}}
      - {type: Pods, pods: {metric: *metric, current: *current}}
  - name: values
    with:
      spec.metrics: &values
      - {type: Object, object: {describedObject: &service {kind: Service, name: web}, metric: *metric, target: &value {type: Value, value: 10k}}}
      - {type: External, external: {metric: *metric, target: *value}}
  - name: values measured
    with: {spec.metrics: *values}
    status: &measured
      currentMetrics:
      - {type: Object, object: {describedObject: *service, metric: *metric, current: {value: 1500m, averageValue: 2}}}
      - {type: External, external: {metric: *metric, current: {value: 3, averageValue: 4}}}
  - name: averages measured
    with:
      spec.metrics:
      - {type: Object, object: {describedObject: *service, metric: *metric, target: *average}}
      - {type: External, external: {metric: *metric, target: *average}}
    status: *measured
  - {name: many, with: {spec.metrics: [*cpu, *memory, *perPod]}}
