# The checks of an indexed Job and of its success policy.
- object:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: a}
    spec:
      suspend: true
      template: {spec: {restartPolicy: Never, containers: [{name: c, image: "i:1"}]}}
- {name: limits without indexes, try: {spec.backoffLimitPerIndex: 1, spec.maxFailedIndexes: 1}}
- {name: success policy without indexes, try: {spec.successPolicy.rules: [{succeededCount: 1}]}}
- object:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: a}
    spec: {suspend: true, completionMode: Indexed, completions: 5, template: {spec: {restartPolicy: Never, containers: [{name: c, image: "i:1"}]}}}
- {name: no completions, try: {spec.completions: null, spec.parallelism: 2}}
- {name: too parallel, try: {spec.parallelism: 100001}}
- {name: name with dots, try: {metadata.name: a.b}}
- {name: no room for the index, try: {metadata.name: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}}
- {name: negative limits, try: {spec.backoffLimitPerIndex: -1, spec.maxFailedIndexes: -1}}
- {name: failed indexes alone, try: {spec.maxFailedIndexes: 1}}
- {name: more failed than all, try: {spec.backoffLimitPerIndex: 1, spec.maxFailedIndexes: 6}}
- {name: too many failed, try: {spec.completions: 100000, spec.backoffLimitPerIndex: 1, spec.maxFailedIndexes: 100001}}
- {name: many completions, try: {spec.completions: 100001, spec.backoffLimitPerIndex: 1}}
- {name: many of everything, try: {spec.completions: 100001, spec.parallelism: 10001, spec.backoffLimitPerIndex: 1, spec.maxFailedIndexes: 10001}}
- {name: many and parallel, try: {spec.completions: 100001, spec.parallelism: 10001}}
- {name: limit with restarts, try: {spec.backoffLimitPerIndex: 1, spec.template.spec.restartPolicy: OnFailure}}
- {name: success policy, try: {spec.successPolicy.rules: [{succeededIndexes: "0,2-4", succeededCount: 4}]}}
- {name: no success rules, try: {spec.successPolicy.rules: []}}
- {name: empty success rule, try: {spec.successPolicy.rules: [{}]}}
- {name: success counts, try: {spec.successPolicy.rules: [{succeededCount: -1}, {succeededCount: 6}, {succeededCount: 0}, {succeededCount: 3, succeededIndexes: 0-1}]}}
- name: success indexes
  try:
    spec.successPolicy.rules: [{succeededIndexes: ""}, {succeededIndexes: "5"}, {succeededIndexes: "2,1"}, {succeededIndexes: 1-2-3}, {succeededIndexes: x}, {succeededIndexes: 3-1},
      {succeededIndexes: 1-1}, {succeededIndexes: 1-x}, {succeededIndexes: 1-7}, {succeededIndexes: "1,"}, {succeededIndexes: x, succeededCount: 1}]
- {name: too many success rules, try: {spec.successPolicy.rules: [&r {succeededCount: 1}, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r, *r]}}
