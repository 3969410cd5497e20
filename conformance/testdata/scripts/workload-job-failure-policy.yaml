# The checks of a Job's pod failure policy.
- object:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: a}
    spec:
      suspend: true
      template: {spec: {restartPolicy: Never, containers: [{name: c, image: "i:1"}]}}
- {name: valid, try: {spec.podFailurePolicy.rules: [&r {action: FailJob, onExitCodes: {containerName: c, operator: In, values: [1, 2]}}]}}
- {name: no rules, try: {spec.podFailurePolicy: {}}}
- {name: with restarts, try: {spec.podFailurePolicy.rules: [*r], spec.template.spec.restartPolicy: OnFailure}}
- {name: without a restart policy, try: {spec.podFailurePolicy.rules: [*r], spec.template.spec.restartPolicy: null}}
- {name: early replacement, try: {spec.podFailurePolicy.rules: [*r], spec.podReplacementPolicy: TerminatingOrFailed}}
- {name: empty rule, try: {spec.podFailurePolicy.rules: [{}]}}
- {name: unknown action, try: {spec.podFailurePolicy.rules: [{action: Other, onPodConditions: [{type: A}]}]}}
- {name: index without a limit, try: {spec.podFailurePolicy.rules: [{action: FailIndex, onPodConditions: [{type: A}]}]}}
- {name: codes and conditions, try: {spec.podFailurePolicy.rules: [{action: Count, onPodConditions: [{type: A}], onExitCodes: {operator: In, values: [1]}}]}}
- {name: empty codes, try: {spec.podFailurePolicy.rules: [{action: Count, onExitCodes: {}}]}}
- {name: unknown operator and container, try: {spec.podFailurePolicy.rules: [{action: Count, onExitCodes: {operator: Near, containerName: d, values: [1]}}]}}
- {name: bad values, try: {spec.podFailurePolicy.rules: [{action: Count, onExitCodes: {operator: In, values: [2, 0, 2]}}]}}
- {name: not zero, try: {spec.podFailurePolicy.rules: [{action: Count, onExitCodes: {operator: NotIn, values: [0]}}]}}
- {name: bad conditions, try: {spec.podFailurePolicy.rules: [{action: Count, onPodConditions: [{type: "a b", status: Maybe}, {}]}]}}
- {name: too many rules, try: {spec.podFailurePolicy.rules: [*r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r]}}
- {name: too many conditions, try: {spec.podFailurePolicy.rules: [{action: Count, onPodConditions: [&c {type: A}, *c, *c, *c, *c, *c, *c, *c, *c, *c, *c, *c, *c, *c, *c, *c, *c, *c, *c, *c, *c]}]}}
