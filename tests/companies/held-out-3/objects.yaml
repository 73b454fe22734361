{apiVersion: v1, kind: ConfigMap, metadata: {name: policy-settings, namespace: policy}, data: {GRACE_PERIOD_DAYS: "30", COOLING_OFF_DAYS: "14", BACKDATING_ALLOWED: "false"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: tariff-config, namespace: policy}, data: {TARIFF_GENERATION: T41, STAMP_DUTY_PERCENT: "5", TARIFF_CACHE_TTL_SECONDS: "86400"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: claims-settings, namespace: claims}, data: {AUTO_APPROVE_LIMIT: "1500", FRAUD_CHECK_ENABLED: "true", ADJUSTER_MAX_OPEN_CASES: "45"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: portal-settings, namespace: digital}, data: {SESSION_TIMEOUT_MINUTES: "20", DEFAULT_LOCALE: de-CH, SUPPORT_EMAIL: service@firnlicht.example}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: gateway-limits, namespace: digital}, data: {RATE_LIMIT_PER_SECOND: "50", RATE_LIMIT_BURST: "120", RESPONSE_TIMEOUT: 15s}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: billing-settings, namespace: finance}, data: {REMINDER_FEE: "20", PAYMENT_TERM_DAYS: "30", EBILL_ENABLED: "true"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: policy-settings, namespace: uat-core}, data: {GRACE_PERIOD_DAYS: "10", COOLING_OFF_DAYS: "14", BACKDATING_ALLOWED: "false"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: tariff-config, namespace: uat-core}, data: {TARIFF_GENERATION: T42, STAMP_DUTY_PERCENT: "5", TARIFF_CACHE_TTL_SECONDS: "600"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: portal-settings, namespace: uat-digital}, data: {SESSION_TIMEOUT_MINUTES: "60", DEFAULT_LOCALE: de-CH}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: claims-quota, namespace: claims}, spec: {hard: {limits.memory: 96Gi, limits.cpu: "64", pods: "70"}}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: compute, namespace: finance}, spec: {hard: {limits.memory: 48Gi, pods: "40"}}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: uat-budget, namespace: uat-core}, spec: {hard: {limits.memory: 40Gi, limits.cpu: "24", pods: "35"}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: docgen-spool, namespace: policy}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: photo-quarantine, namespace: claims}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 50Gi}}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-kafka-0, namespace: platform}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 100Gi}}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-kafka-1, namespace: platform}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 100Gi}}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-kafka-2, namespace: platform}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 100Gi}}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: bank-files, namespace: finance}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}}
---
{apiVersion: v1, kind: Service, metadata: {name: broker-portal, namespace: digital}, spec: {selector: {app: broker-portal-blue}, ports: [{port: 80, targetPort: 8080}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: broker-preview, namespace: digital}, spec: {selector: {app: broker-portal-green}, ports: [{port: 80, targetPort: 8080}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: first-notice, namespace: claims}, spec: {selector: {app: fnol}, ports: [{port: 80, targetPort: 8080}]}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: flyway-v713, namespace: policy}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: flyway, image: "flyway/flyway:10.17", resources: {limits: {memory: 512Mi, cpu: 500m}, requests: {memory: 128Mi, cpu: 100m}}}]}}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: iban-backfill, namespace: finance}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: batch, image: "acr.firnlicht.example/finance-batch:8.2.0", resources: {limits: {memory: 512Mi, cpu: 500m}, requests: {memory: 128Mi, cpu: 100m}}}]}}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: anonymise-testdata, namespace: uat-core}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: tool, image: "acr.firnlicht.example/anonymiser:1.2.0", resources: {limits: {memory: 512Mi, cpu: 500m}, requests: {memory: 128Mi, cpu: 100m}}}]}}}}
