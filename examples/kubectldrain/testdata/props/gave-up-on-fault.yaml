kind: Scenario
version: 1
seed: 1
node: node-1
objects:
- apiVersion: v1
  kind: Node
  metadata:
    name: node-1
faults:
- kind: ServerError
  calls: {verbs: [update, patch], resource: nodes, times: 1}
