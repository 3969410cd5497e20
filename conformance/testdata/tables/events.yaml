# The rows of events, in both APIs.
- path: /api/v1/namespaces/$NS/events
  object: {type: Warning, reason: Failed, message: " It broke.\n", involvedObject: {kind: ReplicaSet, namespace: $NS, name: web}}
  rows:
  - {name: bare}
  - {name: no name, with: {involvedObject.name: null, source.host: one}}
  - {name: once, with: {firstTimestamp: $AGO20, source.component: kubelet, involvedObject.fieldPath: "spec.containers{a}"}}
  - {name: repeated, with: {firstTimestamp: $AGO20, lastTimestamp: $AGO10, count: 4, source: {component: kubelet, host: one}, reportingComponent: other}}
  - name: series
    with: {eventTime: $AGO30, series: &series {count: 7, lastObservedTime: $AGO10}, action: Run, reportingComponent: example.com/a, reportingInstance: a-1}
- path: /apis/events.k8s.io/v1/namespaces/$NS/events
  object:
    {type: Normal, reason: Ran, action: Run, note: It ran., eventTime: $AGO30, reportingController: example.com/a, reportingInstance: a-1,
     regarding: {kind: Pod, namespace: $NS, name: web, fieldPath: spec}}
  rows:
  - {name: once}
  - {name: series, with: {series: *series}}
