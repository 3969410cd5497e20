# The rows of accounts, roles, bindings and admission configuration.
- {path: /api/v1/namespaces/$NS/serviceaccounts, object: {secrets: [{name: a}, {name: b}]}, rows: [{name: robot}]}
- {path: /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/roles, object: {}, rows: [{name: plain}]}
- {path: /apis/rbac.authorization.k8s.io/v1/clusterroles, object: {}, rows: [{name: plain}]}
- path: /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/rolebindings
  object: {roleRef: {kind: Role, name: reader}}
  rows:
  - {name: nobody}
  - {name: local account, with: {subjects: [{kind: ServiceAccount, name: robot}]}}
- path: /apis/rbac.authorization.k8s.io/v1/clusterrolebindings
  object: {roleRef: {kind: ClusterRole, name: reader}}
  rows:
  - {name: everyone, with: {subjects: [{kind: User, name: zoe}, {kind: Group, name: ops}, {kind: User, name: al}, {kind: ServiceAccount, namespace: a, name: b}]}}
- path: /apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations
  object: &webhooks {webhooks: [{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: $NS, name: a}}}]}
  rows: [{name: one}]
- {path: /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations, object: *webhooks, rows: [{name: one}]}
- path: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies
  object: {spec: {validations: [{expression: "true"}], matchConstraints: {resourceRules: [{apiGroups: [a], apiVersions: [v1], resources: [b], operations: [CREATE]}]}}}
  rows: [{name: plain}, {name: parameters, with: {spec.paramKind: {apiVersion: v1, kind: ConfigMap}}}]
- path: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings
  object: {spec: {policyName: a, validationActions: [Deny]}}
  rows:
  - {name: plain}
  - {name: named, with: {spec.paramRef: {name: b, parameterNotFoundAction: Deny}}}
  - {name: namespaced, with: {spec.paramRef: {name: b, namespace: c, parameterNotFoundAction: Deny}}}
  - {name: selected, with: {spec.paramRef: {selector: {matchLabels: {a: b}}, parameterNotFoundAction: Deny}}}
- {path: /apis/certificates.k8s.io/v1/certificatesigningrequests}
