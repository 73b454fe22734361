# PostgreSQL and RabbitMQ are yours to run, and the three Secrets yours to make: see docs/install.md.

# The executor's configuration (docs/configuration.md). It goes into a ConfigMap, so put what is secret
# into the executor's Secret, as INTERLOCK_REDIS__CACHE__URL or INTERLOCK_SOURCES__GITHUB__SECRETS.
config: {}

# What tickets and the policy call the cluster that the chart is in. Empty leaves that cluster alone.
clusterName: main

# The policy file's text: --set-file policy=policy.yaml. A change needs no restart.
# Empty means that each write needs approval, and none touches kube-* or this release's namespace.
policy: ""

# The text of each runbook (docs/runbooks.md): --set-file runbooks.reindex=reindex.yaml. A change needs no restart.
runbooks: {}

executor:
  # No image is published: build executor/Dockerfile, and push it to a registry of yours.
  image: {repository: interlock-executor, tag: "", pullPolicy: IfNotPresent}
  # Its keys become variables: INTERLOCK_DATABASE_URL, INTERLOCK_AMQP_URL, INTERLOCK_ADMIN_TOKEN and any more.
  existingSecret: interlock-executor
  replicas: 1
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}
  env: []
  # For the kubeconfigs of other clusters.
  volumes: []
  volumeMounts: []
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

brain:
  image: {repository: interlock-brain, tag: "", pullPolicy: IfNotPresent}
  # INTERLOCK_AMQP_URL, with the brain's own login, and for a model INTERLOCK_LLM_*.
  existingSecret: interlock-brain
  replicas: 1
  resources:
    requests: {cpu: 100m, memory: 384Mi}
    limits: {memory: 1Gi}
  env: []
  volumes: []
  volumeMounts: []
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# `interlock migrate`, in an init container of the executor. Only that container sees this Secret.
migrations:
  enabled: true
  existingSecret: interlock-owner # INTERLOCK_OWNER_DATABASE_URL

# A Secret with the authority of your servers as ca.crt. Both pods have it at /etc/interlock-tls/ca.crt.
tls:
  existingSecret: ""

imagePullSecrets: []

serviceAccount:
  annotations: {}

rbac:
  create: true
  # No write verb. With an empty `policy`, writes to the cluster are denied.
  readOnly: false
  # Only these namespaces, with nodes and volumes. Empty means all.
  namespaces: []
  # Custom kinds that may be listed and described, as `kubectl get crd` names them: scaledobjects.keda.sh
  customKinds: []

# Nothing may call the brain, and it may call only DNS and what is listed here.
networkPolicy:
  enabled: true
  dns:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}
  broker:
    to: [] # any address; narrow it to your RabbitMQ
    ports: [{port: 5671}, {port: 5672}]
  # Egress rules for a model or a trace collector: [{to: [{ipBlock: {cidr: 203.0.113.0/24}}], ports: [{port: 443}]}]
  egress: []

ingress:
  enabled: false
  host: ""
  className: ""
  annotations: {}
  tlsSecret: ""

# Needs the Prometheus Operator.
serviceMonitor:
  enabled: false
  labels: {}

# Brains by the depth of the queue of turns. Needs KEDA, which is given the executor's broker login.
autoscaling:
  enabled: false
  minReplicas: 1
  maxReplicas: 5
  turnsPerBrain: 50
  # A TriggerAuthentication of yours in its place, as a broker with a private authority needs.
  existingAuthentication: ""
