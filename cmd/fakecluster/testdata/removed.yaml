apiVersion: v1
kind: ConfigMap
metadata: {name: fine}
---
apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata: {name: old}
