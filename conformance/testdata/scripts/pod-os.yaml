# What a pod's operating system rules out.
- object: {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {schedulerName: none, automountServiceAccountToken: false, containers: [{name: a, image: "app:1"}]}}
- {name: no name, try: {spec.os: {}}}
- {name: unknown, try: {spec.os.name: plan9}}
- {name: linux, try: {spec.os.name: linux, spec.securityContext.windowsOptions: {}, spec.containers.0.securityContext.windowsOptions: {}}}
- {name: windows pod, try: {spec.os.name: windows, spec.hostPID: true, spec.hostIPC: true, spec.hostUsers: true, spec.shareProcessNamespace: false, spec.securityContext: {appArmorProfile: {type: Unconfined}, seLinuxOptions: {}, seccompProfile: {type: Unconfined}, fsGroup: 1, fsGroupChangePolicy: Always, sysctls: [{name: a}], runAsUser: 1, runAsGroup: 1, supplementalGroups: [1], supplementalGroupsPolicy: Merge, seLinuxChangePolicy: Recursive}}}
- {name: windows container, try: {spec.os.name: windows, spec.containers.0.securityContext: {appArmorProfile: {type: Unconfined}, seLinuxOptions: {}, seccompProfile: {type: Unconfined}, capabilities: {}, readOnlyRootFilesystem: true, privileged: false, allowPrivilegeEscalation: true, procMount: Default, runAsUser: 1, runAsGroup: 1}}}
- {name: empty windows options, try: {spec.securityContext.windowsOptions: {gmsaCredentialSpecName: A, gmsaCredentialSpec: "", runAsUserName: ""}}}
- {name: host process, try: {spec.hostNetwork: true, spec.securityContext.windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}}
- {name: host process in part, try: {spec.securityContext.windowsOptions.hostProcess: true, spec.containers.1: {name: b, image: i, securityContext: {windowsOptions: {hostProcess: false}}}}}
