{apiVersion: v1, kind: ConfigMap, metadata: {name: rails-env, namespace: production}, data: {BUYER_FEE_PERCENT: "4.5", LISTING_LIFETIME_DAYS: "60", OFFER_EXPIRY_HOURS: "48", ASSET_HOST: cdn.kirppu.example, RUBY_YJIT_ENABLE: "0"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: celery-env, namespace: production}, data: {CELERY_PREFETCH_MULTIPLIER: "4", CELERY_TASK_TIME_LIMIT: "300", CELERY_MAX_TASKS_PER_CHILD: "1000", CELERY_ACKS_LATE: "false"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: carriers, namespace: production}, data: {DEFAULT_CARRIER: posti, LABEL_FORMAT: A5, CARRIER_TIMEOUT_SECONDS: "12", MAX_PARCEL_KG: "25"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: rails-env, namespace: staging}, data: {BUYER_FEE_PERCENT: "5.5", LISTING_LIFETIME_DAYS: "7", OFFER_EXPIRY_HOURS: "48", ASSET_HOST: cdn-stg.kirppu.example, RUBY_YJIT_ENABLE: "1"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: celery-env, namespace: staging}, data: {CELERY_PREFETCH_MULTIPLIER: "4", CELERY_TASK_TIME_LIMIT: "120", CELERY_ACKS_LATE: "false"}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: staging-cap, namespace: staging}, spec: {hard: {limits.memory: 48Gi, limits.cpu: "32", pods: "45"}}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: default-quota, namespace: qa}, spec: {hard: {limits.memory: 24Gi, limits.cpu: "16", pods: "25"}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-opensearch-0, namespace: production}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 80Gi}}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-opensearch-1, namespace: production}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 80Gi}}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-opensearch-2, namespace: production}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 80Gi}}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: model-store, namespace: production}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 30Gi}}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-opensearch-0, namespace: staging}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 15Gi}}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: screenshots, namespace: qa}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}
---
{apiVersion: v1, kind: Service, metadata: {name: storefront, namespace: production}, spec: {selector: {app: kirppu-web}, ports: [{port: 80, targetPort: 8080}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: websockets, namespace: production}, spec: {selector: {app: actioncable}, ports: [{port: 80, targetPort: 8080}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: smtp, namespace: staging}, spec: {selector: {app: mailhog}, ports: [{port: 25, targetPort: 1025}]}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: backfill-brand-slugs, namespace: production}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: rake, image: "ghcr.io/kirppu/monolith:f6a47c0", resources: {limits: {memory: 512Mi, cpu: 500m}, requests: {memory: 128Mi, cpu: 100m}}}]}}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: db-migrate-2b9e5d1, namespace: staging}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: rake, image: "ghcr.io/kirppu/monolith:2b9e5d1", resources: {limits: {memory: 512Mi, cpu: 500m}, requests: {memory: 128Mi, cpu: 100m}}}]}}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: k6-soak, namespace: qa}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: k6, image: "grafana/k6:0.53.0", resources: {limits: {memory: 512Mi, cpu: 500m}, requests: {memory: 128Mi, cpu: 100m}}}]}}}}
