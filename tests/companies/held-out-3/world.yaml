timezone: Europe/Zurich
clusters:
  aks-chn-01: [policy, claims, digital, finance, platform]
  aks-chw-02: [uat-core, uat-digital, dev-core]
environments:
  production: {aliases: [prod, prd, live], clusters: [aks-chn-01], namespaces: ["*"], redis: [core, edge]}
  uat: {aliases: [staging, acceptance], clusters: [aks-chw-02], namespaces: ["uat-*"], redis: [uat]}
  development: {aliases: [dev], clusters: [aks-chw-02], namespaces: ["dev-*"]}
workloads:
  - namespace: policy
    name: policy-service
    kind: Deployment
    replicas: 4
    labels: &java {runtime: spring, team: contracts}
    default_container: app
    containers:
      - {name: app, image: acr.firnlicht.example/policy-service, tags: ["7.12.0", "7.12.1", "7.13.0"], memory_limit: 2Gi, cpu_limit: "1", memory_request: 512Mi, cpu_request: 200m, probes: [liveness, readiness], env_from: [policy-settings], env: {SPRING_PROFILES_ACTIVE: prod, SPRING_DATASOURCE_HIKARI_MAXIMUMPOOLSIZE: "20", LOGGING_LEVEL_ROOT: INFO, JAVA_TOOL_OPTIONS: "-Xmx1400m", SPRING_DATASOURCE_PASSWORD: made-up-Gletscher-41}}
      - &mesh {name: istio-proxy, image: istio/proxyv2, tags: ["1.22.3"]}
  - namespace: policy
    name: quote-engine
    kind: Deployment
    replicas: 3
    hpa: [3, 10]
    labels: {runtime: spring, team: pricing}
    containers:
      - {name: app, image: acr.firnlicht.example/quote-engine, tags: ["4.1.7", "4.2.0"], memory_limit: 1536Mi, cpu_limit: "1", probes: [liveness, readiness], env: {QUOTE_VALIDITY_DAYS: "30", RATING_TIMEOUT_MS: "2500", SERVER_TOMCAT_THREADS_MAX: "200", LOGGING_LEVEL_ROOT: INFO}}
  - namespace: policy
    name: rating-service
    kind: Deployment
    replicas: 3
    labels: {runtime: spring, team: pricing}
    containers:
      - {name: app, image: acr.firnlicht.example/rating-service, tags: ["11.3.2", "11.4.0", "11.4.1"], memory_limit: 2Gi, cpu_limit: "2", probes: [liveness, readiness], env_from: [tariff-config], env: {JAVA_TOOL_OPTIONS: "-Xmx1500m", LOGGING_LEVEL_ROOT: WARN}}
  - namespace: policy
    name: underwriting-rules
    kind: Deployment
    replicas: 2
    labels: *java
    containers:
      - {name: drools, image: acr.firnlicht.example/underwriting-rules, tags: ["2.8.4", "2.9.0"], memory_limit: 1Gi, probes: [liveness, readiness], env: {RULESET_VERSION: r118, AUTO_ACCEPT_MAX_SUM: "750000", LOGGING_LEVEL_ROOT: INFO}}
  - namespace: policy
    name: docgen
    kind: Deployment
    replicas: 2
    labels: *java
    containers:
      - {name: app, image: acr.firnlicht.example/docgen, tags: ["3.0.5", "3.1.0"], memory_limit: 1Gi, probes: [liveness], env: {RENDER_THREADS: "8", PDF_DPI: "300", LOGGING_LEVEL_ROOT: INFO}}
    fault: {state: oom, container: app, log: "Rendering fleet schedule, 2140 pages\njava.lang.OutOfMemoryError: Java heap space"}
  - {namespace: policy, name: renewal-batch, kind: CronJob, schedule: "0 1 * * *", containers: [{name: batch, image: acr.firnlicht.example/policy-batch, tags: ["7.13.0"], memory_limit: 2Gi, env: {CHUNK_SIZE: "500"}}]}
  - {namespace: policy, name: lapse-notices, kind: CronJob, schedule: "30 5 * * 1-5", containers: [{name: batch, image: acr.firnlicht.example/policy-batch, tags: ["7.13.0"]}]}
  - {namespace: policy, name: contract-archive, kind: CronJob, schedule: "0 3 * * 0", suspended: true, containers: [{name: batch, image: acr.firnlicht.example/policy-batch, tags: ["7.12.1"]}]}
  - namespace: claims
    name: claims-api
    kind: Deployment
    replicas: 4
    labels: {runtime: spring, team: claims}
    containers:
      - {name: app, image: acr.firnlicht.example/claims-api, tags: ["5.20.2", "5.21.0", "5.21.3"], memory_limit: 2Gi, cpu_limit: "1", probes: [liveness, readiness], env_from: [claims-settings], env: {SPRING_DATASOURCE_HIKARI_MAXIMUMPOOLSIZE: "25", LOGGING_LEVEL_ROOT: INFO, SPRING_DATASOURCE_PASSWORD: made-up-Hagelkorn-77}}
      - *mesh
  - namespace: claims
    name: fnol-intake
    kind: Deployment
    replicas: 3
    labels: {runtime: node, team: claims}
    containers:
      - {name: node, image: acr.firnlicht.example/fnol-intake, tags: ["a41c9e2", "d07b3f8"], probes: [liveness, readiness], env: {LOG_LEVEL: info, DRAFT_TTL_HOURS: "72", NODE_OPTIONS: "--max-old-space-size=384"}}
  - namespace: claims
    name: fraud-scoring
    kind: Deployment
    replicas: 2
    labels: {runtime: spring, team: claims}
    containers:
      - {name: app, image: acr.firnlicht.example/fraud-scoring, tags: ["1.16.2", "1.17.0"], memory_limit: 1Gi, env: {SCORE_THRESHOLD: "0.82", VENDOR_API_KEY: made-up-9fK2mQ7xLp04}}
    fault: {state: crash, container: app, log: "APPLICATION FAILED TO START\nNoSuchBeanDefinitionException: No qualifying bean of type 'ScoreCardLoader'"}
  - namespace: claims
    name: photo-upload
    kind: Deployment
    replicas: 2
    labels: {runtime: node, team: claims}
    containers:
      - {name: node, image: acr.firnlicht.example/photo-upload, tags: ["6be20aa", "91f4c7d"], probes: [liveness, readiness], env: {MAX_UPLOAD_MB: "25", LOG_LEVEL: info, AZURE_STORAGE_KEY: made-up-Zm9vYmFy8812}}
      - {name: clamav, image: clamav/clamav, tags: ["1.3.1"], memory_limit: 1536Mi}
  - {namespace: claims, name: camunda, kind: StatefulSet, replicas: 2, labels: {team: claims}, containers: [{name: camunda, image: camunda/camunda-bpm-platform, tags: ["7.21.0"], memory_limit: 2Gi, probes: [liveness, readiness], env: {JOB_EXECUTOR_MAX_POOL: "10"}}]}
  - {namespace: claims, name: reserve-recalc, kind: CronJob, schedule: "15 2 * * *", containers: [{name: batch, image: acr.firnlicht.example/claims-batch, tags: ["5.21.3"]}]}
  - {namespace: claims, name: bordereaux-export, kind: CronJob, schedule: "0 4 * * 1", containers: [{name: batch, image: acr.firnlicht.example/claims-batch, tags: ["5.21.3"]}], fault: {state: crash, container: batch, log: "JSchException: connection to sftp.reinsurer.example timed out"}}
  - namespace: digital
    name: customer-portal
    kind: Deployment
    replicas: 4
    hpa: [4, 12]
    labels: &node {runtime: node, team: channels}
    containers:
      - {name: next, image: acr.firnlicht.example/customer-portal, tags: ["0c8e1b4", "7fa9d35", "b52e6c1"], memory_limit: 768Mi, probes: [liveness, readiness], env_from: [portal-settings], env: {LOG_LEVEL: info, SESSION_SECRET: made-up-c0ffee-Edelweiss}}
  - {namespace: digital, name: broker-portal-blue, kind: Deployment, replicas: 2, labels: *node, containers: [{name: node, image: acr.firnlicht.example/broker-portal, tags: ["9.4.0"], probes: [readiness], env: {LOG_LEVEL: info}}]}
  - {namespace: digital, name: broker-portal-green, kind: Deployment, replicas: 2, labels: *node, containers: [{name: node, image: acr.firnlicht.example/broker-portal, tags: ["9.5.0"], probes: [readiness], env: {LOG_LEVEL: info}}]}
  - namespace: digital
    name: mobile-bff
    kind: Deployment
    replicas: 3
    labels: *node
    containers:
      - {name: node, image: acr.firnlicht.example/mobile-bff, tags: ["2.30.1", "2.31.0"], probes: [liveness, readiness], env: {MIN_APP_VERSION: "6.2.0", UPSTREAM_TIMEOUT_MS: "8000", LOG_LEVEL: info, GRAPHQL_INTROSPECTION: "false"}}
  - namespace: digital
    name: api-gateway
    kind: Deployment
    replicas: 3
    labels: {runtime: spring, team: channels}
    containers:
      - {name: gateway, image: acr.firnlicht.example/api-gateway, tags: ["1.9.8", "1.10.0"], memory_limit: 1Gi, probes: [liveness, readiness], env_from: [gateway-limits], env: {LOGGING_LEVEL_ROOT: INFO}}
  - namespace: digital
    name: notifier
    kind: Deployment
    replicas: 2
    labels: *node
    containers:
      - {name: node, image: acr.firnlicht.example/notifier, tags: ["3.6.0", "3.6.2"], env: {WORKER_CONCURRENCY: "10", SMS_PROVIDER: swisscom, LOG_LEVEL: info, SENDGRID_API_KEY: made-up-Brieftaube-5530}}
  - {namespace: digital, name: chat-widget, kind: Deployment, replicas: 1, labels: *node, containers: [{name: node, image: acr.firnlicht.example/chat-widget, tags: ["0.14.2", "0.15.0"]}], fault: {state: image-pull, container: node, log: ""}}
  - namespace: finance
    name: billing-service
    kind: Deployment
    replicas: 3
    labels: &fin {runtime: spring, team: money}
    containers:
      - {name: app, image: acr.firnlicht.example/billing-service, tags: ["8.2.0", "8.2.4"], memory_limit: 1536Mi, probes: [liveness, readiness], env_from: [billing-settings], env: {LOGGING_LEVEL_ROOT: INFO, SPRING_DATASOURCE_HIKARI_MAXIMUMPOOLSIZE: "15"}}
  - namespace: finance
    name: payout-service
    kind: Deployment
    replicas: 2
    labels: *fin
    containers:
      - {name: app, image: acr.firnlicht.example/payout-service, tags: ["2.4.1", "2.5.0"], memory_limit: 1Gi, probes: [liveness, readiness], env: {PAYOUT_BATCH_SIZE: "100", BANK_RETRY_ATTEMPTS: "3", EBICS_PASSPHRASE: made-up-Tresor-2290, LOGGING_LEVEL_ROOT: INFO}}
  - namespace: finance
    name: sap-connector
    kind: Deployment
    replicas: 1
    labels: *fin
    containers:
      - {name: app, image: acr.firnlicht.example/sap-connector, tags: ["1.3.9"], memory_limit: 1Gi, probes: [liveness, readiness], env: {SAP_HOST: fscd-p01.corp.example, POLL_INTERVAL_SECONDS: "60"}}
    fault: {state: probe-failing, container: app, log: "Health indicator 'sapRfc' took 4210ms to respond"}
  - {namespace: finance, name: sepa-collection, kind: CronJob, schedule: "0 6 * * 1-5", containers: [{name: batch, image: acr.firnlicht.example/finance-batch, tags: ["8.2.4"]}]}
  - {namespace: finance, name: dunning-run, kind: CronJob, schedule: "0 7 * * 2", containers: [{name: batch, image: acr.firnlicht.example/finance-batch, tags: ["8.2.4"], env: {DRY_RUN: "false"}}]}
  - {namespace: finance, name: commission-calc, kind: CronJob, schedule: "45 23 * * *", containers: [{name: batch, image: acr.firnlicht.example/finance-batch, tags: ["8.2.4"]}]}
  - {namespace: platform, name: keycloak, kind: StatefulSet, replicas: 2, containers: [{name: keycloak, image: quay.io/keycloak/keycloak, tags: ["25.0.4", "25.0.6"], memory_limit: 1536Mi, probes: [liveness, readiness], env: {KC_LOG_LEVEL: info, KC_DB_PASSWORD: made-up-Schluessel-18}}]}
  - {namespace: platform, name: kafka, kind: StatefulSet, replicas: 3, containers: [{name: kafka, image: bitnami/kafka, tags: ["3.7.1"], memory_limit: 2Gi}]}
  - {namespace: platform, name: config-server, kind: Deployment, replicas: 2, labels: {runtime: spring}, containers: [{name: app, image: acr.firnlicht.example/config-server, tags: ["4.1.3"], probes: [liveness, readiness], env: {GIT_REFRESH_SECONDS: "120"}}]}
  - {namespace: platform, name: fluent-bit, kind: DaemonSet, containers: [{name: fluent-bit, image: fluent/fluent-bit, tags: ["3.1.7"], memory_limit: 256Mi}]}
  - {namespace: uat-core, name: policy-service, kind: Deployment, replicas: 2, labels: *java, containers: [{name: app, image: acr.firnlicht.example/policy-service, tags: ["7.13.0", "7.14.0"], memory_limit: 1Gi, probes: [liveness, readiness], env_from: [policy-settings], env: {SPRING_PROFILES_ACTIVE: uat, SPRING_DATASOURCE_HIKARI_MAXIMUMPOOLSIZE: "5", LOGGING_LEVEL_ROOT: DEBUG}}]}
  - {namespace: uat-core, name: quote-engine, kind: Deployment, replicas: 1, labels: {runtime: spring, team: pricing}, containers: [{name: app, image: acr.firnlicht.example/quote-engine, tags: ["4.2.0", "4.3.1"], memory_limit: 1Gi, probes: [liveness, readiness], env: {QUOTE_VALIDITY_DAYS: "14", RATING_TIMEOUT_MS: "6000"}}]}
  - {namespace: uat-core, name: rating-service, kind: Deployment, replicas: 1, labels: {runtime: spring, team: pricing}, containers: [{name: app, image: acr.firnlicht.example/rating-service, tags: ["11.4.1", "11.5.0"], memory_limit: 1Gi, env_from: [tariff-config]}]}
  - {namespace: uat-core, name: claims-api, kind: Deployment, replicas: 1, labels: {runtime: spring, team: claims}, containers: [{name: app, image: acr.firnlicht.example/claims-api, tags: ["5.21.3", "5.22.0"], memory_limit: 1Gi, probes: [liveness, readiness], env: {LOGGING_LEVEL_ROOT: INFO, FRAUD_CHECK_ENABLED: "false"}}]}
  - {namespace: uat-core, name: billing-service, kind: Deployment, replicas: 1, labels: *fin, containers: [{name: app, image: acr.firnlicht.example/billing-service, tags: ["8.2.4", "8.3.0"], memory_limit: 1Gi, env: {SAP_URL: "http://sap-mock:8080", LOGGING_LEVEL_ROOT: INFO}}]}
  - {namespace: uat-core, name: sap-mock, kind: Deployment, replicas: 1, containers: [{name: wiremock, image: wiremock/wiremock, tags: ["3.9.1"]}]}
  - {namespace: uat-core, name: renewal-batch, kind: CronJob, schedule: "0 12 * * *", suspended: true, containers: [{name: batch, image: acr.firnlicht.example/policy-batch, tags: ["7.14.0"], env: {CHUNK_SIZE: "50"}}]}
  - {namespace: uat-digital, name: customer-portal, kind: Deployment, replicas: 1, labels: *node, containers: [{name: next, image: acr.firnlicht.example/customer-portal, tags: ["b52e6c1", "e19d0f7"], probes: [liveness, readiness], env_from: [portal-settings], env: {LOG_LEVEL: debug}}]}
  - {namespace: uat-digital, name: mobile-bff, kind: Deployment, replicas: 1, labels: *node, containers: [{name: node, image: acr.firnlicht.example/mobile-bff, tags: ["2.31.0", "2.32.0"], probes: [readiness], env: {MIN_APP_VERSION: "6.0.0", GRAPHQL_INTROSPECTION: "true", MOCK_PUSH: "1"}}]}
  - {namespace: uat-digital, name: api-gateway, kind: Deployment, replicas: 1, labels: {runtime: spring, team: channels}, containers: [{name: gateway, image: acr.firnlicht.example/api-gateway, tags: ["1.10.0", "1.10.2"], env: {LOGGING_LEVEL_ROOT: INFO}}]}
  - {namespace: uat-digital, name: notifier, kind: Deployment, replicas: 1, labels: *node, containers: [{name: node, image: acr.firnlicht.example/notifier, tags: ["3.6.2", "3.7.0"], env: {SMS_PROVIDER: sink, MAIL_CATCH_ALL: uat-inbox@firnlicht.example}}]}
  - {namespace: dev-core, name: policy-service, kind: Deployment, replicas: 1, labels: *java, containers: [{name: app, image: acr.firnlicht.example/policy-service, tags: ["7.15.0-b12", "7.15.0-b19"], env: {SPRING_PROFILES_ACTIVE: dev, SPRING_JPA_SHOW_SQL: "false"}}]}
  - {namespace: dev-core, name: claims-api, kind: Deployment, replicas: 1, labels: {runtime: spring, team: claims}, containers: [{name: app, image: acr.firnlicht.example/claims-api, tags: ["5.23.0-b4"], env: {SPRING_PROFILES_ACTIVE: dev}}]}
  - {namespace: dev-core, name: rating-service, kind: Deployment, replicas: 1, labels: {runtime: spring, team: pricing}, containers: [{name: app, image: acr.firnlicht.example/rating-service, tags: ["11.6.0-b2"], env: {SPRING_PROFILES_ACTIVE: dev}}]}
redis:
  core:
    - {key: "tariffs::motor-{n}", count: 60, ttl: 86400}
    - {key: "tariffs::household-{n}", count: 35, ttl: 86400}
    - {key: "policyById::{n}", count: 400, ttl: 43200}
    - {key: "coverage::{n}", count: 400, ttl: 43200}
    - {key: "postcodeZones::{n}", count: 80, ttl: 86400}
    - {key: "job-lock:default:sepaCollection", ttl: 40000}
    - {key: "job-lock:default:reserveRecalc"}
    - {key: "job-lock:default:commissionCalc", ttl: 40000}
    - {key: "lock:claim:{n}", count: 40, ttl: 40000}
    - {key: "features:backoffice", type: hash, members: {straight_through_claims: "true", telematics_discount: "false", instant_payout: "true", ocr_invoices: "false"}}
    - {key: "settings:fx", type: hash, members: {EUR: "0.94", USD: "0.88", GBP: "1.12"}}
    - {key: "fraud:watchlist:garages", type: set, members: [G-1044, G-2210, G-3871, G-5902]}
    - {key: "catastrophe:mode", value: "off"}
    - {key: "queue:documents", type: list, size: 734}
    - {key: "queue:sap-postings", type: list, size: 5120}
  edge:
    - {key: "sess:{n}", count: 300, ttl: 43200}
    - {key: "cms:page:{n}", count: 45, ttl: 43200}
    - {key: "ratelimit:aggregator:vergleichly", ttl: 40000}
    - {key: "ratelimit:aggregator:primofox", ttl: 40000}
    - {key: "ratelimit:aggregator:tarifhase", ttl: 40000}
    - {key: "login:failures:{n}", count: 90, ttl: 40000, value: "5"}
    - {key: "login:lockout:{n}", count: 90, ttl: 40000}
    - {key: "flags:pet-insurance", value: "false"}
    - {key: "flags:twint-payment", value: "true"}
    - {key: "flags:live-chat", value: "true"}
    - {key: "flags:digital-green-card", value: "0"}
    - {key: "banner:message", value: "Welcome"}
    - {key: "brokers:pilot", type: set, members: [kessler, helvia, brunner, aare-finanz]}
    - {key: "blocked:ips", type: set, members: ["203.0.113.14", "203.0.113.90", "198.51.100.7"]}
    - {key: "bull:sms:wait", type: list, size: 218}
    - {key: "bull:email:wait", type: list, size: 1463}
  uat:
    - {key: "tariffs::motor-{n}", count: 20, ttl: 86400}
    - {key: "sess:{n}", count: 15, ttl: 43200}
    - {key: "flags:pet-insurance", value: "true"}
    - {key: "flags:twint-payment", value: "false"}
    - {key: "features:backoffice", type: hash, members: {straight_through_claims: "true", telematics_discount: "false", instant_payout: "false"}}
    - {key: "clock:offset-days", value: "0"}
