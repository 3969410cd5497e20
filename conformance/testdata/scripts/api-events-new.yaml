# Events through events.k8s.io.
- object:
    apiVersion: events.k8s.io/v1
    kind: Event
    metadata: {name: e}
    eventTime: "2020-01-01T00:00:00.000001Z"
    regarding: {kind: Pod, namespace: $NS, name: p}
    reportingController: example.com/c
    reportingInstance: i
    action: A
    reason: R
    note: text
    type: Normal
- {name: no time, try: {eventTime: null}}
- {name: no action or instance, try: {action: null, reportingInstance: null}}
- {name: odd type, try: {type: Odd}}
- {name: odd name, try: {metadata.name: "A:b"}}
- {name: old fields, try: {deprecatedCount: 1, deprecatedSource: {component: c}}}
- {name: a series of one, try: {series: {count: 1, lastObservedTime: "2020-01-01T00:00:01.000000Z"}}}
- {name: create, create: {}, show: [.]}
- {name: again, create: {}}
- {name: series, patch: {series: {count: 2, lastObservedTime: "2020-01-01T00:00:01.000000Z"}}, type: strategic, show: [series]}
- {name: reason, update: {reason: Other}}
- object: {apiVersion: v1, kind: Event, metadata: {name: e}}
- {name: through the core API, get: true, show: [.]}
