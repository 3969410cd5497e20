# The rows of services, endpoints, ingresses and policies.
- path: /api/v1/namespaces/$NS/services
  object: {spec: {ports: [{name: web, port: 80}, {name: dns, port: 53, protocol: UDP}]}}
  rows:
  - {name: plain, with: {spec.selector: {tier: web, app: a}}}
  - {name: headless, with: {spec: {clusterIP: None}}}
  - {name: external, with: {spec.externalIPs: &external [192.0.2.9, 192.0.2.8]}}
  - {name: alias, with: {spec: {type: ExternalName, externalName: example.com}}}
  - {name: node port, with: {spec.type: NodePort}, get: node-port}
  - {name: pending, with: &balanced {spec.type: LoadBalancer}, get: pending}
  - {name: balanced, with: *balanced, status: &addresses {loadBalancer: {ingress: [{hostname: lb.example.com}, {ip: 192.0.2.2, hostname: b.example.com}, {ip: 192.0.2.1}, {ip: 192.0.2.1}]}}}
  - {name: both, with: &both {spec.type: LoadBalancer, spec.externalIPs: *external}, status: *addresses}
  - {name: only external, with: *both, status: {}}
- path: /api/v1/namespaces/$NS/endpoints
  object: {}
  rows:
  - {name: empty}
  - {name: not ready, with: {subsets: [{notReadyAddresses: &two [{ip: 10.1.0.1}, {ip: "fd00::1"}], ports: [{port: 80}]}]}}
  - {name: no ports, with: {subsets: [{addresses: *two}]}}
  - {name: many, with: {subsets: [{addresses: *two, ports: [{name: a, port: 80}, {name: b, port: 81}]}, {addresses: [{ip: 10.1.0.3}]}]}}
- path: /apis/discovery.k8s.io/v1/namespaces/$NS/endpointslices
  object: {addressType: IPv4}
  rows:
  - {name: empty}
  - {name: few, with: {ports: [{name: a, port: 80}, {name: b}, {}], endpoints: [{addresses: [10.1.0.1], conditions: {ready: false}}]}}
  - name: many
    with:
      ports: [{name: a, port: 1}, {name: b, port: 2}, {name: c, port: 3}, {name: d, port: 4}]
      endpoints: [{addresses: [10.1.0.1, 10.1.0.2]}, {addresses: [10.1.0.3, 10.1.0.4, 10.1.0.5]}]
- path: /apis/networking.k8s.io/v1/namespaces/$NS/ingresses
  object: {spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}}
  rows:
  - {name: plain}
  - {name: secure, with: {spec.ingressClassName: nginx, spec.tls: [{secretName: a}], spec.rules: [{host: b.com}, {}, {host: a.com}]}, status: *addresses}
  - {name: many, with: {spec.rules: [{host: a.com}, {}, {host: b.com}, {host: c.com}, {host: d.com}]}}
  - {name: three, with: {spec.rules: [{}, {host: a.com}, {host: b.com}, {host: c.com}]}}
- path: /apis/networking.k8s.io/v1/ingressclasses
  object: {spec: {controller: example.com/ingress}}
  rows:
  - {name: plain}
  - {name: default, with: {metadata.annotations: {ingressclass.kubernetes.io/is-default-class: "true"}, spec.parameters: {kind: ConfigMap, name: a}}}
  - {name: parameters, with: {spec.parameters: {apiGroup: example.com, kind: Settings, name: a}}}
- path: /apis/networking.k8s.io/v1/namespaces/$NS/networkpolicies
  object: {}
  rows: [{name: all}, {name: some, with: {spec.podSelector: {matchLabels: {app: a}, matchExpressions: [{key: b, operator: DoesNotExist}]}}}]
- path: /apis/networking.k8s.io/v1/servicecidrs
  object: {spec: {cidrs: [10.200.0.0/24, "fd00:1::/112"]}}
  rows: [{name: dual}]
- path: /apis/networking.k8s.io/v1/ipaddresses
  object: {metadata: {name: 192.0.2.77}, spec: {parentRef: {group: example.com, resource: Gateways, name: a}}}
  rows: [{name: of a group}, {name: of a service, with: {spec.parentRef: {resource: services, namespace: b, name: a}}}]
