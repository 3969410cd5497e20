# The checks and updates of a ControllerRevision.
- object: {apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: a}, revision: 1, data: {k: v}}
- {name: valid, try: {}, show: [.]}
- {name: no data, try: {data: null}}
- {name: negative revision, try: {revision: -1}}
- {name: data is a list, try: {data: [1]}}
- {name: create, create: {}}
- {name: revision, update: {revision: 2}, show: [revision]}
- {name: lower the revision below zero, update: {revision: -2}, dryRun: true}
- {name: data, update: {data.k: w}}
