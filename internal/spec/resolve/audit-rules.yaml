# The first rule that matches a request decides.
- level: None
  nonResourceURLs: [/healthz*, /livez*, /readyz*, /version, /swagger*]
- level: None
  resources:
    - {group: "", resources: [events]}
    - {group: events.k8s.io, resources: [events]}
# Nodes and controllers renew their leases every few seconds.
- level: None
  userGroups: [system:nodes]
  resources: [{group: coordination.k8s.io, resources: [leases]}]
- level: None
  users: [system:apiserver, system:kube-controller-manager, system:kube-scheduler]
  resources: [{group: coordination.k8s.io, resources: [leases]}]
- level: None
  users: [system:kube-proxy]
  verbs: [watch]
# These bodies hold secrets.
- level: Metadata
  omitStages: [RequestReceived]
  resources:
    - {group: "", resources: [secrets, configmaps, serviceaccounts/token]}
    - {group: authentication.k8s.io, resources: [tokenreviews]}
- level: Request
  omitStages: [RequestReceived]
  verbs: [get, list, watch, deletecollection]
- level: RequestResponse
  omitStages: [RequestReceived]
  resources:
    - group: ""
    - group: admissionregistration.k8s.io
    - group: apiextensions.k8s.io
    - group: apiregistration.k8s.io
    - group: apps
    - group: authorization.k8s.io
    - group: autoscaling
    - group: batch
    - group: certificates.k8s.io
    - group: networking.k8s.io
    - group: policy
    - group: rbac.authorization.k8s.io
    - group: storage.k8s.io
- level: Metadata
  omitStages: [RequestReceived]
