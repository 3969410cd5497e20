# What a pod's row says of its init containers and sidecars.
- path: /api/v1/namespaces/$NS/pods
  object:
    spec:
      nodeName: $ABSENT
      terminationGracePeriodSeconds: 0
      initContainers: [{name: first, image: a}, {name: side, image: a, restartPolicy: Always}, {name: last, image: a}]
      containers: [{name: main, image: a}]
  rows:
  - {name: no statuses}
  - name: waiting
    status:
      phase: Pending
      initContainerStatuses: [{name: first, state: &waiting {waiting: {reason: PodInitializing}}}]
      containerStatuses: &later [{name: main, state: *waiting}]
  - {name: first runs, status: {phase: Pending, initContainerStatuses: [{name: first, state: {running: {}}}, {name: side, restartCount: 7}], containerStatuses: *later}}
  - name: first crashes
    status:
      phase: Pending
      initContainerStatuses: [{name: first, restartCount: 3, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1, finishedAt: $AGO10}}}]
  - {name: first fails, status: {phase: Failed, initContainerStatuses: [{name: first, state: {terminated: {exitCode: 1, reason: Error}}}], containerStatuses: *later}}
  - {name: exit code, status: {phase: Pending, initContainerStatuses: [{name: first, state: {terminated: {exitCode: 2}}}]}}
  - {name: signal, status: {phase: Pending, initContainerStatuses: [{name: first, state: {terminated: {exitCode: 137, signal: 9}}}]}}
  - name: sidecar starts
    status:
      phase: Pending
      initContainerStatuses:
      - &first {name: first, ready: true, restartCount: 1, state: {terminated: {reason: Completed}}, lastState: {terminated: {exitCode: 1, finishedAt: $AGO10}}}
      - {name: side, started: false, state: {running: {}}}
  - name: last runs
    status:
      phase: Pending
      initContainerStatuses:
      - *first
      - &side {name: side, started: true, ready: true, restartCount: 2, state: {running: {}}, lastState: {terminated: {finishedAt: $AGO20}}}
      - {name: last, state: {running: {}}}
  - {name: initialized, status: {phase: Pending, initContainerStatuses: [*first, *side, &last {name: last, state: {terminated: {}}}], containerStatuses: *later}}
  - name: running
    status: {phase: Running, initContainerStatuses: [*first, *side, *last], containerStatuses: &main [{name: main, ready: true, restartCount: 4, state: {running: {}}}]}
  - {name: sidecar not ready, status: {phase: Running, initContainerStatuses: [*first, {name: side, started: true, state: {running: {}}}, *last], containerStatuses: *main}}
  - name: sidecar crashes later
    status:
      phase: Running
      conditions: &initialized [{type: Initialized, status: "True"}]
      initContainerStatuses: &crashed [*first, {name: side, restartCount: 2, state: {waiting: {reason: CrashLoopBackOff}}}, *last]
      containerStatuses: *main
  - {name: sidecar crashes early, status: {phase: Running, initContainerStatuses: *crashed, containerStatuses: *main}}
  - name: sidecar killed at the end
    status:
      phase: Succeeded
      conditions: *initialized
      initContainerStatuses: [*first, {name: side, state: {terminated: {exitCode: 137, reason: Error}}}, *last]
      containerStatuses: [{name: main, state: {terminated: {reason: Completed}}}]
