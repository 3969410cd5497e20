apiVersion: v1
kind: Pod
metadata: {name: web, namespace: default, uid: "1"}
spec: {nodeName: real-1, containers: [{name: main, image: app}]}
status: {phase: Running}
