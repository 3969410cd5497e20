# What a pod's row says of its phase, its main containers and its deletion.
- path: /api/v1/namespaces/$NS/pods
  object: {spec: {nodeName: $ABSENT, terminationGracePeriodSeconds: 0, containers: [{name: a, image: a}, {name: b, image: b}]}}
  rows:
  - {name: new, with: {spec.nodeName: null}}
  - {name: gated, with: {spec.nodeName: null, spec.schedulingGates: [{name: wait}]}}
  - {name: nominated, with: {spec.nodeName: null, spec.schedulerName: nobody}, status: {phase: Pending, nominatedNodeName: other}}
  - {name: listed, get: .}
  - name: running
    status:
      phase: Running
      podIPs: [{ip: 10.1.0.1}, {ip: "fd00::1"}]
      containerStatuses: [&a {name: a, ready: true, state: {running: {}}}, &b {name: b, ready: true, state: {running: {}}}]
  - {name: half ready, status: {phase: Running, podIP: 10.1.0.2, containerStatuses: [*a, {name: b, state: {running: {}}}]}}
  - {name: ready with no state, status: {phase: Running, containerStatuses: [{name: a, ready: true}, {name: b, state: {waiting: {}}}]}}
  - name: first reason wins
    status: {phase: Pending, containerStatuses: [{name: a, state: {waiting: {reason: ErrImagePull}}}, &creating {name: b, state: {waiting: {reason: ContainerCreating}}}]}
  - name: crashing
    status:
      phase: Running
      containerStatuses:
      - {name: a, ready: true, restartCount: 1, state: {running: {}}, lastState: {terminated: {finishedAt: $AGO10}}}
      - {name: b, restartCount: 4, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1, finishedAt: $AGO20}}}
  - {name: restarts with no time, status: {phase: Running, containerStatuses: [{name: a, restartCount: 2}]}}
  - {name: time with no restarts, status: {phase: Running, containerStatuses: [{name: a, lastState: {terminated: {finishedAt: $AGO10}}}]}}
  - {name: signal, status: {phase: Running, containerStatuses: [{name: a, state: {terminated: {exitCode: 137, signal: 9}}}]}}
  - {name: exit code, status: {phase: Running, containerStatuses: [*a, {name: b, state: {terminated: {exitCode: 3}}}]}}
  - {name: exit code zero, status: {phase: Running, containerStatuses: [{name: a, state: {terminated: {}}}, *b]}}
  - name: completed
    status: &succeeded {phase: Succeeded, containerStatuses: [&done {name: a, state: {terminated: {reason: Completed}}}, {name: b, state: {terminated: {reason: Completed}}}]}
  - {name: completed and failed, status: {phase: Failed, containerStatuses: [*done, &failed {name: b, state: {terminated: {exitCode: 1, reason: Error}}}]}}
  - {name: completed and running, status: {phase: Running, containerStatuses: [*done, *b]}}
  - {name: completed and waiting, status: {phase: Running, containerStatuses: [*done, *creating]}}
  - {name: completed and ready, status: {phase: Running, conditions: &ready [{type: Ready, status: "True"}], containerStatuses: [*done, *b]}}
  - name: one of each
    with: &three {spec.containers.2: {name: c, image: c}}
    status: {phase: Running, containerStatuses: &each [*done, *failed, {name: c, ready: true, state: {running: {}}}]}
  - {name: one of each and ready, with: *three, status: {phase: Running, conditions: *ready, containerStatuses: *each}}
  - {name: two failures, with: *three, status: {phase: Failed, containerStatuses: [*done, *failed, {name: c, state: {terminated: {exitCode: 137, reason: OOMKilled}}}]}}
  - {name: evicted, status: {phase: Failed, reason: Evicted}}
  - {name: evicted with containers, status: {phase: Failed, reason: Evicted, containerStatuses: [*failed]}}
  - {name: succeeded with no containers, status: {phase: Succeeded}}
  - name: readiness gates
    with: {spec.readinessGates: [{conditionType: one}, {conditionType: two}, {conditionType: three}]}
    status: {phase: Running, conditions: [{type: one, status: "True"}, {type: two, status: "False"}]}
  - {name: terminating, with: &held {metadata.finalizers: [example.com/hold]}, deleted: true, status: {phase: Running, containerStatuses: [*a, *creating]}}
  - {name: deleted when done, with: *held, deleted: true, status: *succeeded}
  - {name: node lost, status: {phase: Running, reason: NodeLost}}
  - {name: deleted on a lost node, with: *held, deleted: true, status: {phase: Running, reason: NodeLost}}
- path: /api/v1/namespaces/$NS/podtemplates
  object: {template: {spec: {initContainers: [{name: i, image: i}], containers: [{name: a, image: "a:1"}, {name: b, image: "b:1"}]}}}
  rows:
  - {name: plain}
  - {name: labelled, with: {template.metadata.labels: {tier: web, app: a}}}
