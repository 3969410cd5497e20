# Taken by fakecluster snapshot from a 1.34.3 control plane with KWOK. Every later release must read it: never regenerate it.
apiVersion: fakecluster/v1
items:
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T17:53:31Z"
    generateName: agent-
    generation: 1
    labels:
      app: agent
      controller-revision-hash: 865cfb94d5
      pod-template-generation: "2"
    name: agent-6rc8w
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: DaemonSet
      name: agent
      uid: 7569b28b-2e68-48bd-b24c-4a12a9a333c3
    resourceVersion: "509"
    uid: 10c41a81-ade2-489b-b3c4-1e04dd97839f
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values:
              - node-1
    containers:
    - env:
      - name: TOKEN
        value: redacted-1
      image: example.com/app:1
      imagePullPolicy: IfNotPresent
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-8rggk
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: node-1
    nodeSelector:
      kubernetes.io/hostname: node-1
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/disk-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/memory-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/pid-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/unschedulable
      operator: Exists
    volumes:
    - name: kube-api-access-8rggk
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T17:53:31Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T17:53:31Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T17:53:31Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T17:53:31Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - image: example.com/app:1
      imageID: ""
      lastState: {}
      name: main
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-25T17:53:31Z"
    phase: Running
    podIP: 10.0.0.3
    podIPs:
    - ip: 10.0.0.3
    qosClass: BestEffort
    startTime: "2026-12-25T17:53:31Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T17:53:22Z"
    generateName: big-5b6ff8bc7d-
    generation: 1
    labels:
      app: big
      pod-template-hash: 5b6ff8bc7d
    name: big-5b6ff8bc7d-7btfh
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: big-5b6ff8bc7d
      uid: 16011b36-6932-4b09-8ba8-45429f8ff8d4
    resourceVersion: "389"
    uid: e0fec9ca-cdab-4382-b223-091cc2d56e6e
  spec:
    containers:
    - env:
      - name: TOKEN
        value: redacted-2
      image: example.com/app:1
      imagePullPolicy: IfNotPresent
      name: main
      resources:
        requests:
          cpu: "12"
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-lgm2l
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-lgm2l
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T17:53:22Z"
      message: '0/3 nodes are available: 3 Insufficient cpu. no new claims to deallocate,
        preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.'
      observedGeneration: 1
      reason: Unschedulable
      status: "False"
      type: PodScheduled
    phase: Pending
    qosClass: Burstable
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T17:53:27Z"
    generateName: canary-abc-
    generation: 1
    labels:
      app: canary
    name: canary-abc-wl7vn
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: canary-abc
      uid: 7b89b94e-fc0c-496e-a52d-188e9a261827
    resourceVersion: "431"
    uid: 2f32f691-a0eb-4b3b-96f6-96c52d4cae38
  spec:
    containers:
    - image: example.com/app:1
      imagePullPolicy: IfNotPresent
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-w8cp4
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: node-2
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-w8cp4
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T17:53:27Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T17:53:27Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T17:53:27Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T17:53:27Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - image: example.com/app:1
      imageID: ""
      lastState: {}
      name: main
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-25T17:53:27Z"
    phase: Running
    podIP: 10.0.0.6
    podIPs:
    - ip: 10.0.0.6
    qosClass: BestEffort
    startTime: "2026-12-25T17:53:27Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T17:53:30Z"
    generateName: db-
    generation: 1
    labels:
      app: db
      apps.kubernetes.io/pod-index: "0"
      controller-revision-hash: db-764846d68c
      statefulset.kubernetes.io/pod-name: db-0
    name: db-0
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 712b36ad-dc6b-405b-be40-643a5d19abe0
    resourceVersion: "495"
    uid: 1db1bc98-3514-4b8f-970e-4e5e56e304aa
  spec:
    containers:
    - env:
      - name: TOKEN
        value: redacted-1
      image: example.com/app:1
      imagePullPolicy: IfNotPresent
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /data
        name: data
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-xrvvr
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: db-0
    nodeName: node-2
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    subdomain: db
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-db-0
    - name: kube-api-access-xrvvr
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T17:53:30Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T17:53:30Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T17:53:30Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T17:53:30Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - image: example.com/app:1
      imageID: ""
      lastState: {}
      name: main
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-25T17:53:30Z"
    phase: Running
    podIP: 10.0.0.2
    podIPs:
    - ip: 10.0.0.2
    qosClass: BestEffort
    startTime: "2026-12-25T17:53:30Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations: {}
    creationTimestamp: "2026-12-25T17:53:27Z"
    generation: 1
    labels:
      app: geese
    name: geese-0
    namespace: shop
    ownerReferences:
    - apiVersion: example.com/v1
      controller: true
      kind: Flock
      name: geese
      uid: 911931e8-0736-497f-bfd2-32f6228ae40c
    resourceVersion: "422"
    uid: dfe78b2b-b4b8-4564-95e1-6d91db03b2da
  spec:
    containers:
    - image: example.com/app:1
      imagePullPolicy: IfNotPresent
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-gmp4g
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: node-3
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-gmp4g
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T17:53:27Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T17:53:27Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T17:53:27Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T17:53:27Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - image: example.com/app:1
      imageID: ""
      lastState: {}
      name: main
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-25T17:53:27Z"
    phase: Running
    podIP: 10.0.0.5
    podIPs:
    - ip: 10.0.0.5
    qosClass: BestEffort
    startTime: "2026-12-25T17:53:27Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T17:53:22Z"
    finalizers:
    - batch.kubernetes.io/job-tracking
    generateName: import-
    generation: 1
    labels:
      app: import
      batch.kubernetes.io/controller-uid: a4923872-0b23-484a-8314-0827f816ce76
      batch.kubernetes.io/job-name: import
      controller-uid: a4923872-0b23-484a-8314-0827f816ce76
      job-name: import
    name: import-wnrh7
    namespace: shop
    ownerReferences:
    - apiVersion: batch/v1
      blockOwnerDeletion: true
      controller: true
      kind: Job
      name: import
      uid: a4923872-0b23-484a-8314-0827f816ce76
    resourceVersion: "408"
    uid: b71c66a4-ccd9-4e3f-b3f6-ec6c0f04df70
  spec:
    containers:
    - env:
      - name: TOKEN
        value: redacted-2
      image: example.com/app:1
      imagePullPolicy: IfNotPresent
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-968jq
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeSelector:
      none: such
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Never
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-968jq
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T17:53:22Z"
      message: '0/3 nodes are available: 3 node(s) didn''t match Pod''s node affinity/selector.
        no new claims to deallocate, preemption: 0/3 nodes are available: 3 Preemption
        is not helpful for scheduling.'
      observedGeneration: 1
      reason: Unschedulable
      status: "False"
      type: PodScheduled
    phase: Pending
    qosClass: BestEffort
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T17:53:30Z"
    generateName: web-567477c784-
    generation: 1
    labels:
      app: web
      pod-template-hash: 567477c784
    name: web-567477c784-5t926
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: web-567477c784
      uid: 1d0edf80-b393-4157-bab3-3a627b5adeaf
    resourceVersion: "467"
    uid: 421f6465-5aba-48fb-be8f-bac41870921a
  spec:
    containers:
    - env:
      - name: TOKEN
        value: redacted-1
      - name: MODE
        valueFrom:
          configMapKeyRef:
            key: mode
            name: settings
      - name: PASSWORD
        valueFrom:
          secretKeyRef:
            key: password
            name: login
      image: example.com/app:1
      imagePullPolicy: IfNotPresent
      name: main
      resources:
        requests:
          cpu: 100m
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-zr7l2
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: node-3
    preemptionPolicy: PreemptLowerPriority
    priority: 1000
    priorityClassName: gold
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: web
    serviceAccountName: web
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-zr7l2
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T17:53:30Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T17:53:30Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T17:53:30Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T17:53:30Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - image: example.com/app:1
      imageID: ""
      lastState: {}
      name: main
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-25T17:53:30Z"
    phase: Running
    podIP: 10.0.0.1
    podIPs:
    - ip: 10.0.0.1
    qosClass: Burstable
    startTime: "2026-12-25T17:53:30Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T17:53:30Z"
    generateName: web-567477c784-
    generation: 1
    labels:
      app: web
      pod-template-hash: 567477c784
    name: web-567477c784-tqp5h
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: web-567477c784
      uid: 1d0edf80-b393-4157-bab3-3a627b5adeaf
    resourceVersion: "442"
    uid: 418bd6d9-1399-4359-8dc8-4362432aeef6
  spec:
    containers:
    - env:
      - name: TOKEN
        value: redacted-1
      - name: MODE
        valueFrom:
          configMapKeyRef:
            key: mode
            name: settings
      - name: PASSWORD
        valueFrom:
          secretKeyRef:
            key: password
            name: login
      image: example.com/app:1
      imagePullPolicy: IfNotPresent
      name: main
      resources:
        requests:
          cpu: 100m
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-4k2wd
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: node-2
    preemptionPolicy: PreemptLowerPriority
    priority: 1000
    priorityClassName: gold
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: web
    serviceAccountName: web
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-4k2wd
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T17:53:30Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T17:53:30Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T17:53:30Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T17:53:30Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - image: example.com/app:1
      imageID: ""
      lastState: {}
      name: main
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-25T17:53:30Z"
    phase: Running
    podIP: 10.0.0.7
    podIPs:
    - ip: 10.0.0.7
    qosClass: Burstable
    startTime: "2026-12-25T17:53:30Z"
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      deployment.kubernetes.io/desired-replicas: "1"
      deployment.kubernetes.io/max-replicas: "2"
      deployment.kubernetes.io/revision: "1"
    creationTimestamp: "2026-12-25T17:53:22Z"
    generation: 1
    labels:
      app: big
      pod-template-hash: 5b6ff8bc7d
    name: big-5b6ff8bc7d
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: big
      uid: 60c58b70-e7eb-4838-9954-a34bf9154864
    resourceVersion: "395"
    uid: 16011b36-6932-4b09-8ba8-45429f8ff8d4
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: big
        pod-template-hash: 5b6ff8bc7d
    template:
      metadata:
        labels:
          app: big
          pod-template-hash: 5b6ff8bc7d
      spec:
        containers:
        - env:
          - name: TOKEN
            value: redacted-2
          image: example.com/app:1
          imagePullPolicy: IfNotPresent
          name: main
          resources:
            requests:
              cpu: "12"
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status:
    fullyLabeledReplicas: 1
    observedGeneration: 1
    replicas: 1
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations: {}
    creationTimestamp: "2026-12-25T17:53:27Z"
    generation: 1
    name: canary-abc
    namespace: shop
    ownerReferences:
    - apiVersion: example.com/v1
      controller: true
      kind: Flock
      name: geese
      uid: 911931e8-0736-497f-bfd2-32f6228ae40c
    resourceVersion: "432"
    uid: 7b89b94e-fc0c-496e-a52d-188e9a261827
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: canary
    template:
      metadata:
        labels:
          app: canary
      spec:
        containers:
        - image: example.com/app:1
          imagePullPolicy: IfNotPresent
          name: main
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status:
    availableReplicas: 1
    fullyLabeledReplicas: 1
    observedGeneration: 1
    readyReplicas: 1
    replicas: 1
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      deployment.kubernetes.io/desired-replicas: "2"
      deployment.kubernetes.io/max-replicas: "3"
      deployment.kubernetes.io/revision: "2"
    creationTimestamp: "2026-12-25T17:53:30Z"
    generation: 2
    labels:
      app: web
      pod-template-hash: 567477c784
    name: web-567477c784
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: web
      uid: 0286ea36-0828-4328-98cb-e5f8ad855637
    resourceVersion: "470"
    uid: 1d0edf80-b393-4157-bab3-3a627b5adeaf
  spec:
    replicas: 2
    selector:
      matchLabels:
        app: web
        pod-template-hash: 567477c784
    template:
      metadata:
        labels:
          app: web
          pod-template-hash: 567477c784
      spec:
        containers:
        - env:
          - name: TOKEN
            value: redacted-1
          - name: MODE
            valueFrom:
              configMapKeyRef:
                key: mode
                name: settings
          - name: PASSWORD
            valueFrom:
              secretKeyRef:
                key: password
                name: login
          image: example.com/app:1
          imagePullPolicy: IfNotPresent
          name: main
          resources:
            requests:
              cpu: 100m
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        priorityClassName: gold
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        serviceAccount: web
        serviceAccountName: web
        terminationGracePeriodSeconds: 30
  status:
    availableReplicas: 2
    fullyLabeledReplicas: 2
    observedGeneration: 2
    readyReplicas: 2
    replicas: 2
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      deployment.kubernetes.io/desired-replicas: "2"
      deployment.kubernetes.io/max-replicas: "3"
      deployment.kubernetes.io/revision: "1"
    creationTimestamp: "2026-12-25T17:53:22Z"
    generation: 3
    labels:
      app: web
      pod-template-hash: 5d74f996d7
    name: web-5d74f996d7
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: web
      uid: 0286ea36-0828-4328-98cb-e5f8ad855637
    resourceVersion: "480"
    uid: cf46d4fc-5035-4a81-9f50-596942b49d2f
  spec:
    replicas: 0
    selector:
      matchLabels:
        app: web
        pod-template-hash: 5d74f996d7
    template:
      metadata:
        labels:
          app: web
          pod-template-hash: 5d74f996d7
      spec:
        containers:
        - env:
          - name: TOKEN
            value: redacted-2
          - name: MODE
            valueFrom:
              configMapKeyRef:
                key: mode
                name: settings
          - name: PASSWORD
            valueFrom:
              secretKeyRef:
                key: password
                name: login
          image: example.com/app:1
          imagePullPolicy: IfNotPresent
          name: main
          resources:
            requests:
              cpu: 100m
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        priorityClassName: gold
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        serviceAccount: web
        serviceAccountName: web
        terminationGracePeriodSeconds: 30
  status:
    observedGeneration: 3
    replicas: 0
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "1"
    creationTimestamp: "2026-12-25T17:53:22Z"
    generation: 1
    name: big
    namespace: shop
    resourceVersion: "398"
    uid: 60c58b70-e7eb-4838-9954-a34bf9154864
  spec:
    progressDeadlineSeconds: 600
    replicas: 1
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: big
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: big
      spec:
        containers:
        - env:
          - name: TOKEN
            value: redacted-2
          image: example.com/app:1
          imagePullPolicy: IfNotPresent
          name: main
          resources:
            requests:
              cpu: "12"
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T17:53:22Z"
      lastUpdateTime: "2026-12-25T17:53:22Z"
      message: Deployment does not have minimum availability.
      reason: MinimumReplicasUnavailable
      status: "False"
      type: Available
    - lastTransitionTime: "2026-12-25T17:53:22Z"
      lastUpdateTime: "2026-12-25T17:53:22Z"
      message: ReplicaSet "big-5b6ff8bc7d" is progressing.
      reason: ReplicaSetUpdated
      status: "True"
      type: Progressing
    observedGeneration: 1
    replicas: 1
    unavailableReplicas: 1
    updatedReplicas: 1
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "2"
    creationTimestamp: "2026-12-25T17:53:22Z"
    generation: 2
    name: web
    namespace: shop
    resourceVersion: "483"
    uid: 0286ea36-0828-4328-98cb-e5f8ad855637
  spec:
    progressDeadlineSeconds: 600
    replicas: 2
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: web
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: web
      spec:
        containers:
        - env:
          - name: TOKEN
            value: redacted-1
          - name: MODE
            valueFrom:
              configMapKeyRef:
                key: mode
                name: settings
          - name: PASSWORD
            valueFrom:
              secretKeyRef:
                key: password
                name: login
          image: example.com/app:1
          imagePullPolicy: IfNotPresent
          name: main
          resources:
            requests:
              cpu: 100m
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        priorityClassName: gold
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        serviceAccount: web
        serviceAccountName: web
        terminationGracePeriodSeconds: 30
  status:
    availableReplicas: 2
    conditions:
    - lastTransitionTime: "2026-12-25T17:53:22Z"
      lastUpdateTime: "2026-12-25T17:53:22Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2026-12-25T17:53:22Z"
      lastUpdateTime: "2026-12-25T17:53:30Z"
      message: ReplicaSet "web-567477c784" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    observedGeneration: 2
    readyReplicas: 2
    replicas: 2
    updatedReplicas: 2
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    annotations: {}
    creationTimestamp: "2026-12-25T17:53:22Z"
    generation: 2
    name: db
    namespace: shop
    resourceVersion: "497"
    uid: 712b36ad-dc6b-405b-be40-643a5d19abe0
  spec:
    persistentVolumeClaimRetentionPolicy:
      whenDeleted: Retain
      whenScaled: Retain
    podManagementPolicy: OrderedReady
    replicas: 1
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: db
    serviceName: db
    template:
      metadata:
        labels:
          app: db
      spec:
        containers:
        - env:
          - name: TOKEN
            value: redacted-1
          image: example.com/app:1
          imagePullPolicy: IfNotPresent
          name: main
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          volumeMounts:
          - mountPath: /data
            name: data
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
    updateStrategy:
      rollingUpdate:
        partition: 0
      type: RollingUpdate
    volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: data
      spec:
        accessModes:
        - ReadWriteOnce
        resources:
          requests:
            storage: 1Gi
        storageClassName: manual
        volumeMode: Filesystem
      status:
        phase: Pending
  status:
    availableReplicas: 1
    collisionCount: 0
    currentReplicas: 1
    currentRevision: db-764846d68c
    observedGeneration: 2
    readyReplicas: 1
    replicas: 1
    updateRevision: db-764846d68c
    updatedReplicas: 1
- apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    annotations:
      deprecated.daemonset.template.generation: "2"
    creationTimestamp: "2026-12-25T17:53:22Z"
    generation: 2
    name: agent
    namespace: shop
    resourceVersion: "511"
    uid: 7569b28b-2e68-48bd-b24c-4a12a9a333c3
  spec:
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: agent
    template:
      metadata:
        labels:
          app: agent
      spec:
        containers:
        - env:
          - name: TOKEN
            value: redacted-1
          image: example.com/app:1
          imagePullPolicy: IfNotPresent
          name: main
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        nodeSelector:
          kubernetes.io/hostname: node-1
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
    updateStrategy:
      rollingUpdate:
        maxSurge: 0
        maxUnavailable: 1
      type: RollingUpdate
  status:
    currentNumberScheduled: 1
    desiredNumberScheduled: 1
    numberAvailable: 1
    numberMisscheduled: 0
    numberReady: 1
    observedGeneration: 2
    updatedNumberScheduled: 1
- apiVersion: apps/v1
  data:
    spec:
      template:
        $patch: replace
        metadata:
          labels:
            app: agent
        spec:
          containers:
          - env:
            - name: TOKEN
              value: redacted-2
            image: example.com/app:1
            imagePullPolicy: IfNotPresent
            name: main
            resources: {}
            terminationMessagePath: /dev/termination-log
            terminationMessagePolicy: File
          dnsPolicy: ClusterFirst
          nodeSelector:
            kubernetes.io/hostname: node-1
          restartPolicy: Always
          schedulerName: default-scheduler
          securityContext: {}
          terminationGracePeriodSeconds: 30
  kind: ControllerRevision
  metadata:
    annotations:
      deprecated.daemonset.template.generation: "1"
    creationTimestamp: "2026-12-25T17:53:22Z"
    labels:
      app: agent
      controller-revision-hash: 757788f64
    name: agent-757788f64
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: DaemonSet
      name: agent
      uid: 7569b28b-2e68-48bd-b24c-4a12a9a333c3
    resourceVersion: "373"
    uid: 5fee3d44-3ab1-4f12-9413-a3920cd9c54e
  revision: 1
- apiVersion: apps/v1
  data:
    spec:
      template:
        $patch: replace
        metadata:
          labels:
            app: agent
        spec:
          containers:
          - env:
            - name: TOKEN
              value: redacted-1
            image: example.com/app:1
            imagePullPolicy: IfNotPresent
            name: main
            resources: {}
            terminationMessagePath: /dev/termination-log
            terminationMessagePolicy: File
          dnsPolicy: ClusterFirst
          nodeSelector:
            kubernetes.io/hostname: node-1
          restartPolicy: Always
          schedulerName: default-scheduler
          securityContext: {}
          terminationGracePeriodSeconds: 30
  kind: ControllerRevision
  metadata:
    annotations:
      deprecated.daemonset.template.generation: "2"
    creationTimestamp: "2026-12-25T17:53:30Z"
    labels:
      app: agent
      controller-revision-hash: 865cfb94d5
    name: agent-865cfb94d5
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: DaemonSet
      name: agent
      uid: 7569b28b-2e68-48bd-b24c-4a12a9a333c3
    resourceVersion: "499"
    uid: ff86bd51-34b8-4649-acea-9c48057d9233
  revision: 2
- apiVersion: apps/v1
  data:
    spec:
      template:
        $patch: replace
        metadata:
          labels:
            app: db
        spec:
          containers:
          - env:
            - name: TOKEN
              value: redacted-1
            image: example.com/app:1
            imagePullPolicy: IfNotPresent
            name: main
            resources: {}
            terminationMessagePath: /dev/termination-log
            terminationMessagePolicy: File
            volumeMounts:
            - mountPath: /data
              name: data
          dnsPolicy: ClusterFirst
          restartPolicy: Always
          schedulerName: default-scheduler
          securityContext: {}
          terminationGracePeriodSeconds: 30
  kind: ControllerRevision
  metadata:
    annotations: {}
    creationTimestamp: "2026-12-25T17:53:30Z"
    labels:
      app: db
      controller.kubernetes.io/hash: 764846d68c
    name: db-764846d68c
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 712b36ad-dc6b-405b-be40-643a5d19abe0
    resourceVersion: "484"
    uid: d5647eb7-79bd-42e5-9ca2-9b14537e37cd
  revision: 2
- apiVersion: apps/v1
  data:
    spec:
      template:
        $patch: replace
        metadata:
          labels:
            app: db
        spec:
          containers:
          - env:
            - name: TOKEN
              value: redacted-2
            image: example.com/app:1
            imagePullPolicy: IfNotPresent
            name: main
            resources: {}
            terminationMessagePath: /dev/termination-log
            terminationMessagePolicy: File
            volumeMounts:
            - mountPath: /data
              name: data
          dnsPolicy: ClusterFirst
          restartPolicy: Always
          schedulerName: default-scheduler
          securityContext: {}
          terminationGracePeriodSeconds: 30
  kind: ControllerRevision
  metadata:
    annotations: {}
    creationTimestamp: "2026-12-25T17:53:22Z"
    labels:
      app: db
      controller.kubernetes.io/hash: bd84775bb
    name: db-bd84775bb
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 712b36ad-dc6b-405b-be40-643a5d19abe0
    resourceVersion: "365"
    uid: b9855e52-91a0-4d81-9035-c293ef29f4f9
  revision: 1
- apiVersion: batch/v1
  kind: Job
  metadata:
    annotations: {}
    creationTimestamp: "2026-12-25T17:53:22Z"
    generation: 1
    labels:
      app: import
      batch.kubernetes.io/controller-uid: a4923872-0b23-484a-8314-0827f816ce76
      batch.kubernetes.io/job-name: import
      controller-uid: a4923872-0b23-484a-8314-0827f816ce76
      job-name: import
    name: import
    namespace: shop
    resourceVersion: "411"
    uid: a4923872-0b23-484a-8314-0827f816ce76
  spec:
    backoffLimit: 6
    completionMode: NonIndexed
    completions: 1
    manualSelector: false
    parallelism: 1
    podReplacementPolicy: TerminatingOrFailed
    selector:
      matchLabels:
        batch.kubernetes.io/controller-uid: a4923872-0b23-484a-8314-0827f816ce76
    suspend: false
    template:
      metadata:
        labels:
          app: import
          batch.kubernetes.io/controller-uid: a4923872-0b23-484a-8314-0827f816ce76
          batch.kubernetes.io/job-name: import
          controller-uid: a4923872-0b23-484a-8314-0827f816ce76
          job-name: import
      spec:
        containers:
        - env:
          - name: TOKEN
            value: redacted-2
          image: example.com/app:1
          imagePullPolicy: IfNotPresent
          name: main
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        nodeSelector:
          none: such
        restartPolicy: Never
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status:
    active: 1
    ready: 0
    startTime: "2026-12-25T17:53:22Z"
    terminating: 0
    uncountedTerminatedPods: {}
- apiVersion: batch/v1
  kind: CronJob
  metadata:
    annotations: {}
    creationTimestamp: "2026-12-25T17:53:22Z"
    generation: 1
    name: report
    namespace: shop
    resourceVersion: "381"
    uid: 8517e1ae-1c06-4693-a56a-6b4ca068717f
  spec:
    concurrencyPolicy: Allow
    failedJobsHistoryLimit: 1
    jobTemplate:
      metadata: {}
      spec:
        template:
          metadata:
            labels:
              app: report
          spec:
            containers:
            - env:
              - name: TOKEN
                value: redacted-2
              image: example.com/app:1
              imagePullPolicy: IfNotPresent
              name: main
              resources: {}
              terminationMessagePath: /dev/termination-log
              terminationMessagePolicy: File
            dnsPolicy: ClusterFirst
            restartPolicy: Never
            schedulerName: default-scheduler
            securityContext: {}
            terminationGracePeriodSeconds: 30
    schedule: 0 0 * * *
    successfulJobsHistoryLimit: 3
    suspend: false
  status: {}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    annotations: {}
    creationTimestamp: "2026-12-25T17:53:22Z"
    generation: 1
    name: web
    namespace: shop
    resourceVersion: "477"
    uid: 30518cc8-cdbb-4977-a1f0-b8b3717d011f
  spec:
    maxUnavailable: 1
    selector:
      matchLabels:
        app: web
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T17:53:22Z"
      message: ""
      observedGeneration: 1
      reason: SufficientPods
      status: "True"
      type: DisruptionAllowed
    currentHealthy: 2
    desiredHealthy: 1
    disruptionsAllowed: 1
    expectedPods: 2
    observedGeneration: 1
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata:
    annotations: {}
    creationTimestamp: "2026-12-25T17:53:22Z"
    name: web
    namespace: shop
    resourceVersion: "517"
    uid: ff8cf65e-5a46-4294-9847-ec50c73c8547
  spec:
    maxReplicas: 5
    metrics:
    - resource:
        name: cpu
        target:
          averageUtilization: 80
          type: Utilization
      type: Resource
    minReplicas: 1
    scaleTargetRef:
      apiVersion: apps/v1
      kind: Deployment
      name: web
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T17:53:37Z"
      message: the HPA controller was able to get the target's current scale
      reason: SucceededGetScale
      status: "True"
      type: AbleToScale
    - lastTransitionTime: "2026-12-25T17:53:37Z"
      message: 'the HPA was unable to compute the replica count: failed to get cpu
        utilization: unable to get metrics for resource cpu: unable to fetch metrics
        from resource metrics API: the server could not find the requested resource
        (get pods.metrics.k8s.io)'
      reason: FailedGetResourceMetric
      status: "False"
      type: ScalingActive
    currentMetrics:
    - type: ""
    currentReplicas: 2
    desiredReplicas: 0
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
    creationTimestamp: "2026-12-25T17:53:22Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: db
    name: data-db-0
    namespace: shop
    resourceVersion: "394"
    uid: e2ebe41f-6d58-4285-8ed7-329da2f83958
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: manual
    volumeMode: Filesystem
    volumeName: disk
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    phase: Bound
- apiVersion: v1
  kind: Service
  metadata:
    creationTimestamp: "2026-12-25T17:36:34Z"
    labels:
      component: apiserver
      provider: kubernetes
    name: kubernetes
    namespace: default
    resourceVersion: "197"
    uid: 4f05b5fd-13b9-4c36-ae46-9a7113cd7efd
  spec:
    clusterIP: 10.96.0.1
    clusterIPs:
    - 10.96.0.1
    internalTrafficPolicy: Cluster
    ipFamilies:
    - IPv4
    ipFamilyPolicy: SingleStack
    ports:
    - name: https
      port: 443
      protocol: TCP
      targetPort: 21700
    sessionAffinity: None
    type: ClusterIP
  status:
    loadBalancer: {}
- apiVersion: v1
  kind: ServiceAccount
  metadata:
    creationTimestamp: "2026-12-25T17:36:35Z"
    name: default
    namespace: default
    resourceVersion: "209"
    uid: 08a9c0a2-ace5-45b4-95c4-6e64ee5c58f2
- apiVersion: v1
  kind: ServiceAccount
  metadata:
    creationTimestamp: "2026-12-25T17:36:35Z"
    name: default
    namespace: kube-node-lease
    resourceVersion: "212"
    uid: 74e47ea4-8def-4f99-a66c-1e6651e27805
- apiVersion: v1
  kind: ServiceAccount
  metadata:
    creationTimestamp: "2026-12-25T17:36:35Z"
    name: default
    namespace: kube-public
    resourceVersion: "201"
    uid: 57d5bf02-1763-4a7d-b3f1-2f40906acb2d
- apiVersion: v1
  kind: ServiceAccount
  metadata:
    creationTimestamp: "2026-12-25T17:36:35Z"
    name: default
    namespace: kube-system
    resourceVersion: "207"
    uid: 4e1e6c48-7e68-46b5-be35-074bb2ade4b2
- apiVersion: v1
  kind: ServiceAccount
  metadata:
    creationTimestamp: "2026-12-25T17:53:22Z"
    name: default
    namespace: shop
    resourceVersion: "326"
    uid: 84950a5f-eb93-4192-ab46-eea4199c559e
- apiVersion: v1
  kind: ServiceAccount
  metadata:
    annotations: {}
    creationTimestamp: "2026-12-25T17:53:22Z"
    name: web
    namespace: shop
    resourceVersion: "331"
    uid: 4de9f7ea-2829-4935-bf80-ccc345f9c674
- apiVersion: v1
  data:
    ca.crt: ""
  kind: ConfigMap
  metadata:
    annotations:
      kubernetes.io/description: redacted-1
    creationTimestamp: "2026-12-25T17:36:35Z"
    name: kube-root-ca.crt
    namespace: default
    resourceVersion: "206"
    uid: 0309f404-d8f2-4e9b-9a46-fa6f4073ba6f
- apiVersion: v1
  data:
    ca.crt: ""
  kind: ConfigMap
  metadata:
    annotations:
      kubernetes.io/description: redacted-1
    creationTimestamp: "2026-12-25T17:36:35Z"
    name: kube-root-ca.crt
    namespace: kube-node-lease
    resourceVersion: "211"
    uid: 52c67a08-6427-4e84-9d41-f8f41180bf9e
- apiVersion: v1
  data:
    ca.crt: ""
  kind: ConfigMap
  metadata:
    annotations:
      kubernetes.io/description: redacted-1
    creationTimestamp: "2026-12-25T17:36:35Z"
    name: kube-root-ca.crt
    namespace: kube-public
    resourceVersion: "198"
    uid: 85fe46b1-b278-4866-87f6-690f759b1b11
- apiVersion: v1
  data:
    since: ""
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-25T17:36:33Z"
    name: kube-apiserver-legacy-service-account-token-tracking
    namespace: kube-system
    resourceVersion: "8"
    uid: 3f566cc5-d29a-41b6-a425-3476a8297942
- apiVersion: v1
  data:
    ca.crt: ""
  kind: ConfigMap
  metadata:
    annotations:
      kubernetes.io/description: redacted-1
    creationTimestamp: "2026-12-25T17:36:35Z"
    name: kube-root-ca.crt
    namespace: kube-system
    resourceVersion: "202"
    uid: 4ea3ff71-4019-4e7e-a512-d2b5d1935651
- apiVersion: v1
  data:
    ca.crt: ""
  kind: ConfigMap
  metadata:
    annotations:
      kubernetes.io/description: redacted-1
    creationTimestamp: "2026-12-25T17:53:22Z"
    name: kube-root-ca.crt
    namespace: shop
    resourceVersion: "332"
    uid: 96590921-7a3d-42e5-b8f2-991857120e49
- apiVersion: v1
  data:
    mode: ""
  kind: ConfigMap
  metadata:
    annotations: {}
    creationTimestamp: "2026-12-25T17:53:22Z"
    name: settings
    namespace: shop
    resourceVersion: "333"
    uid: 43811070-471c-44ae-aef2-6ae4d38327d0
- apiVersion: v1
  data:
    password: ""
  kind: Secret
  metadata:
    annotations: {}
    creationTimestamp: "2026-12-25T17:53:22Z"
    name: login
    namespace: shop
    resourceVersion: "334"
    uid: 0395fce2-9db6-480c-bcd0-2330519a4eb2
  type: Opaque
- apiVersion: v1
  kind: PersistentVolume
  metadata:
    annotations:
      pv.kubernetes.io/bound-by-controller: "yes"
    creationTimestamp: "2026-12-25T17:53:22Z"
    finalizers:
    - kubernetes.io/pv-protection
    name: disk
    resourceVersion: "379"
    uid: d3a65412-90ae-4328-ac57-5f5c8ab464b4
  spec:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    claimRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: data-db-0
      namespace: shop
      resourceVersion: "368"
      uid: e2ebe41f-6d58-4285-8ed7-329da2f83958
    hostPath:
      path: /data
      type: ""
    persistentVolumeReclaimPolicy: Retain
    storageClassName: manual
    volumeMode: Filesystem
  status:
    lastPhaseTransitionTime: "2026-12-25T17:53:22Z"
    phase: Bound
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      node.alpha.kubernetes.io/ttl: "0"
    creationTimestamp: "2026-12-25T17:53:22Z"
    labels:
      kubernetes.io/hostname: node-1
      topology.kubernetes.io/zone: zone-a
    name: node-1
    resourceVersion: "328"
    uid: f5e91c12-fddf-4bcf-a991-b308af33fdfa
  spec: {}
  status:
    allocatable:
      cpu: "8"
      memory: 32Gi
      pods: "110"
    capacity:
      cpu: "8"
      memory: 32Gi
      pods: "110"
    conditions:
    - lastHeartbeatTime: "2026-12-25T17:53:22Z"
      lastTransitionTime: "2026-12-25T17:53:22Z"
      message: kubelet is posting ready status
      reason: KubeletReady
      status: "True"
      type: Ready
    - lastHeartbeatTime: "2026-12-25T17:53:22Z"
      lastTransitionTime: "2026-12-25T17:53:22Z"
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: "False"
      type: MemoryPressure
    - lastHeartbeatTime: "2026-12-25T17:53:22Z"
      lastTransitionTime: "2026-12-25T17:53:22Z"
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: "False"
      type: DiskPressure
    - lastHeartbeatTime: "2026-12-25T17:53:22Z"
      lastTransitionTime: "2026-12-25T17:53:22Z"
      message: kubelet has sufficient PID available
      reason: KubeletHasSufficientPID
      status: "False"
      type: PIDPressure
    - lastHeartbeatTime: "2026-12-25T17:53:22Z"
      lastTransitionTime: "2026-12-25T17:53:22Z"
      message: RouteController created a route
      reason: RouteCreated
      status: "False"
      type: NetworkUnavailable
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: amd64
      bootID: ""
      containerRuntimeVersion: kwok-0.8.0
      kernelVersion: kwok-0.8.0
      kubeProxyVersion: kwok-0.8.0
      kubeletVersion: kwok-0.8.0
      machineID: ""
      operatingSystem: linux
      osImage: ""
      systemUUID: ""
    phase: Running
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      node.alpha.kubernetes.io/ttl: "0"
    creationTimestamp: "2026-12-25T17:53:22Z"
    labels:
      kubernetes.io/hostname: node-2
      topology.kubernetes.io/zone: zone-b
    name: node-2
    resourceVersion: "353"
    uid: 6906c2ae-64d2-4228-9211-72de11035922
  spec: {}
  status:
    allocatable:
      cpu: "8"
      memory: 32Gi
      pods: "110"
    capacity:
      cpu: "8"
      memory: 32Gi
      pods: "110"
    conditions:
    - lastHeartbeatTime: "2026-12-25T17:53:22Z"
      lastTransitionTime: "2026-12-25T17:53:22Z"
      message: kubelet is posting ready status
      reason: KubeletReady
      status: "True"
      type: Ready
    - lastHeartbeatTime: "2026-12-25T17:53:22Z"
      lastTransitionTime: "2026-12-25T17:53:22Z"
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: "False"
      type: MemoryPressure
    - lastHeartbeatTime: "2026-12-25T17:53:22Z"
      lastTransitionTime: "2026-12-25T17:53:22Z"
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: "False"
      type: DiskPressure
    - lastHeartbeatTime: "2026-12-25T17:53:22Z"
      lastTransitionTime: "2026-12-25T17:53:22Z"
      message: kubelet has sufficient PID available
      reason: KubeletHasSufficientPID
      status: "False"
      type: PIDPressure
    - lastHeartbeatTime: "2026-12-25T17:53:22Z"
      lastTransitionTime: "2026-12-25T17:53:22Z"
      message: RouteController created a route
      reason: RouteCreated
      status: "False"
      type: NetworkUnavailable
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: amd64
      bootID: ""
      containerRuntimeVersion: kwok-0.8.0
      kernelVersion: kwok-0.8.0
      kubeProxyVersion: kwok-0.8.0
      kubeletVersion: kwok-0.8.0
      machineID: ""
      operatingSystem: linux
      osImage: ""
      systemUUID: ""
    phase: Running
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      node.alpha.kubernetes.io/ttl: "0"
    creationTimestamp: "2026-12-25T17:53:22Z"
    labels:
      kubernetes.io/hostname: node-3
      topology.kubernetes.io/zone: zone-c
    name: node-3
    resourceVersion: "360"
    uid: 57df3a4a-3e9c-4231-8960-80d465d6bab8
  spec: {}
  status:
    allocatable:
      cpu: "8"
      memory: 32Gi
      pods: "110"
    capacity:
      cpu: "8"
      memory: 32Gi
      pods: "110"
    conditions:
    - lastHeartbeatTime: "2026-12-25T17:53:22Z"
      lastTransitionTime: "2026-12-25T17:53:22Z"
      message: kubelet is posting ready status
      reason: KubeletReady
      status: "True"
      type: Ready
    - lastHeartbeatTime: "2026-12-25T17:53:22Z"
      lastTransitionTime: "2026-12-25T17:53:22Z"
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: "False"
      type: MemoryPressure
    - lastHeartbeatTime: "2026-12-25T17:53:22Z"
      lastTransitionTime: "2026-12-25T17:53:22Z"
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: "False"
      type: DiskPressure
    - lastHeartbeatTime: "2026-12-25T17:53:22Z"
      lastTransitionTime: "2026-12-25T17:53:22Z"
      message: kubelet has sufficient PID available
      reason: KubeletHasSufficientPID
      status: "False"
      type: PIDPressure
    - lastHeartbeatTime: "2026-12-25T17:53:22Z"
      lastTransitionTime: "2026-12-25T17:53:22Z"
      message: RouteController created a route
      reason: RouteCreated
      status: "False"
      type: NetworkUnavailable
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: amd64
      bootID: ""
      containerRuntimeVersion: kwok-0.8.0
      kernelVersion: kwok-0.8.0
      kubeProxyVersion: kwok-0.8.0
      kubeletVersion: kwok-0.8.0
      machineID: ""
      operatingSystem: linux
      osImage: ""
      systemUUID: ""
    phase: Running
- apiVersion: v1
  kind: Namespace
  metadata:
    creationTimestamp: "2026-12-25T17:36:33Z"
    labels:
      kubernetes.io/metadata.name: default
    name: default
    resourceVersion: "19"
    uid: 45592682-4ab8-46d1-af0a-fb7569b1a45d
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
- apiVersion: v1
  kind: Namespace
  metadata:
    creationTimestamp: "2026-12-25T17:36:33Z"
    labels:
      kubernetes.io/metadata.name: kube-node-lease
    name: kube-node-lease
    resourceVersion: "31"
    uid: e96f286a-86c8-4cda-9cfc-a96e67f1bf8c
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
- apiVersion: v1
  kind: Namespace
  metadata:
    creationTimestamp: "2026-12-25T17:36:33Z"
    labels:
      kubernetes.io/metadata.name: kube-public
    name: kube-public
    resourceVersion: "6"
    uid: d83d4c17-4f06-41e2-af29-a81dd3e74b45
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
- apiVersion: v1
  kind: Namespace
  metadata:
    creationTimestamp: "2026-12-25T17:36:33Z"
    labels:
      kubernetes.io/metadata.name: kube-system
    name: kube-system
    resourceVersion: "3"
    uid: 88cf0273-88c6-43c9-bb9f-2ffa08a0c6ad
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
- apiVersion: v1
  kind: Namespace
  metadata:
    annotations: {}
    creationTimestamp: "2026-12-25T17:53:22Z"
    labels:
      kubernetes.io/metadata.name: shop
    name: shop
    resourceVersion: "325"
    uid: 50a7dccb-cb58-4ae1-92e1-f6febd66745d
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
- apiVersion: scheduling.k8s.io/v1
  kind: PriorityClass
  metadata:
    annotations: {}
    creationTimestamp: "2026-12-25T17:53:22Z"
    generation: 1
    name: gold
    resourceVersion: "327"
    uid: b9d6ce8f-f600-4b13-bb1a-db5dc56e3e08
  preemptionPolicy: PreemptLowerPriority
  value: 1000
- apiVersion: scheduling.k8s.io/v1
  description: Used for system critical pods that must run in the cluster, but can
    be moved to another node if necessary.
  kind: PriorityClass
  metadata:
    creationTimestamp: "2026-12-25T17:36:33Z"
    generation: 1
    name: system-cluster-critical
    resourceVersion: "64"
    uid: 887ce56b-b1eb-49c4-877d-73f8214893b6
  preemptionPolicy: PreemptLowerPriority
  value: 2000000000
- apiVersion: scheduling.k8s.io/v1
  description: Used for system critical pods that must not be moved from their current
    node.
  kind: PriorityClass
  metadata:
    creationTimestamp: "2026-12-25T17:36:33Z"
    generation: 1
    name: system-node-critical
    resourceVersion: "63"
    uid: c07838cd-22b6-4e0f-8df3-fd8e5c92cbe4
  preemptionPolicy: PreemptLowerPriority
  value: 2000001000
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    annotations: {}
    creationTimestamp: "2026-12-25T17:53:22Z"
    generation: 1
    name: flocks.example.com
    resourceVersion: "414"
    uid: 273382a0-627a-4905-a790-98982c54c130
  spec:
    group: example.com
    names:
      kind: Flock
      listKind: FlockList
      plural: flocks
      singular: flock
    scope: Namespaced
    versions:
    - name: v1
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
      served: true
      storage: true
      subresources:
        scale:
          specReplicasPath: .spec.size
          statusReplicasPath: .status.size
  status:
    acceptedNames:
      kind: Flock
      listKind: FlockList
      plural: flocks
      singular: flock
    conditions:
    - lastTransitionTime: "2026-12-25T17:53:22Z"
      message: no conflicts found
      reason: NoConflicts
      status: "True"
      type: NamesAccepted
    - lastTransitionTime: "2026-12-25T17:53:22Z"
      message: the initial names have been accepted
      reason: InitialNamesAccepted
      status: "True"
      type: Established
    storedVersions:
    - v1
- apiVersion: example.com/v1
  kind: Flock
  metadata:
    annotations: {}
    creationTimestamp: "2026-12-25T17:53:26Z"
    generation: 1
    name: geese
    namespace: shop
    resourceVersion: "419"
    uid: 911931e8-0736-497f-bfd2-32f6228ae40c
  spec:
    size: 1
kind: Snapshot
takenAt: "2026-12-25T17:58:13Z"
