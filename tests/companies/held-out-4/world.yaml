timezone: Europe/Helsinki
workloads:
  - namespace: production
    name: kirppu-web
    kind: Deployment
    replicas: 6
    hpa: [6, 20]
    labels: &web {stack: rails, app.kubernetes.io/component: web}
    default_container: puma
    containers:
      - {name: puma, image: ghcr.io/kirppu/monolith, tags: ["3c1f9ab", "88d20e4", "f6a47c0"], memory_limit: 1536Mi, cpu_limit: "1", memory_request: 512Mi, probes: [liveness, readiness], env_from: [rails-env], env: {WEB_CONCURRENCY: "3", RAILS_MAX_THREADS: "5", RACK_TIMEOUT_SERVICE_TIMEOUT: "15", RAILS_LOG_LEVEL: info, SECRET_KEY_BASE: made-up-5e1c77aa90bd}}
      - {name: nginx, image: nginx, tags: ["1.27.1"], memory_limit: 128Mi, memory_request: 32Mi}
  - {namespace: production, name: kirppu-api, kind: Deployment, replicas: 4, labels: *web, containers: [{name: puma, image: ghcr.io/kirppu/monolith, tags: ["88d20e4", "f6a47c0"], memory_limit: 1Gi, cpu_limit: "1", probes: [liveness, readiness], env_from: [rails-env], env: {RAILS_MAX_THREADS: "8", API_PAGE_SIZE: "48", RAILS_LOG_LEVEL: info, DB_POOL: "8"}}]}
  - {namespace: production, name: backstage, kind: Deployment, replicas: 1, labels: {stack: rails, app.kubernetes.io/component: admin}, containers: [{name: puma, image: ghcr.io/kirppu/monolith, tags: ["3c1f9ab", "88d20e4"], memory_limit: 1Gi, probes: [liveness, readiness], env: {CSV_EXPORT_MAX_ROWS: "50000", RAILS_LOG_LEVEL: info}}]}
  - {namespace: production, name: sidekiq-default, kind: Deployment, replicas: 4, labels: &sk {stack: rails, app.kubernetes.io/component: sidekiq}, containers: [{name: sidekiq, image: ghcr.io/kirppu/monolith, tags: ["88d20e4", "f6a47c0"], memory_limit: 1Gi, env_from: [rails-env], env: {SIDEKIQ_CONCURRENCY: "15", DB_POOL: "15", MALLOC_ARENA_MAX: "2"}}]}
  - {namespace: production, name: sidekiq-mailers, kind: Deployment, replicas: 2, labels: *sk, containers: [{name: sidekiq, image: ghcr.io/kirppu/monolith, tags: ["88d20e4", "f6a47c0"], env: {SIDEKIQ_CONCURRENCY: "10", SMTP_ADDRESS: smtp.postbird.example, SMTP_PASSWORD: made-up-kirjekyyhky-3}}]}
  - {namespace: production, name: sidekiq-payments, kind: Deployment, replicas: 2, labels: *sk, containers: [{name: sidekiq, image: ghcr.io/kirppu/monolith, tags: ["88d20e4", "f6a47c0"], env: {SIDEKIQ_CONCURRENCY: "5", STRIPE_MAX_RETRIES: "2", STRIPE_SECRET_KEY: made-up-rahapussi-6621}}]}
  - {namespace: production, name: anycable, kind: Deployment, replicas: 2, containers: [{name: anycable-go, image: anycable/anycable-go, tags: ["1.5.2", "1.5.3"], probes: [liveness, readiness], env: {ANYCABLE_PING_INTERVAL: "3", ANYCABLE_MAX_CONN: "12000"}}]}
  - {namespace: production, name: celery-images, kind: Deployment, replicas: 4, labels: &cel {stack: python, app.kubernetes.io/component: celery-worker}, containers: [{name: worker, image: ghcr.io/kirppu/brains, tags: ["v212", "v215"], memory_limit: 1Gi, cpu_limit: "1", env_from: [celery-env], env: {CELERY_WORKER_CONCURRENCY: "6", WEBP_QUALITY: "82"}}], fault: {state: oom, container: worker, log: "Task images.remove_background received\nWorkerLostError: Worker exited prematurely: signal 9 (SIGKILL)"}}
  - {namespace: production, name: celery-moderation, kind: Deployment, replicas: 3, labels: *cel, containers: [{name: worker, image: ghcr.io/kirppu/brains, tags: ["v212", "v215"], memory_limit: 2Gi, env_from: [celery-env], env: {CELERY_WORKER_CONCURRENCY: "2", COUNTERFEIT_THRESHOLD: "0.75", MODEL_NAME: fakes-v9}}]}
  - {namespace: production, name: celery-indexer, kind: Deployment, replicas: 2, labels: *cel, containers: [{name: worker, image: ghcr.io/kirppu/brains, tags: ["v209", "v212"], env_from: [celery-env], env: {CELERY_WORKER_CONCURRENCY: "4", BULK_SIZE: "400"}}]}
  - {namespace: production, name: celery-beat, kind: Deployment, replicas: 1, labels: {stack: python, app.kubernetes.io/component: scheduler}, containers: [{name: beat, image: ghcr.io/kirppu/brains, tags: ["v212", "v215"], env_from: [celery-env]}]}
  - {namespace: production, name: flower, kind: Deployment, replicas: 1, labels: {stack: python}, containers: [{name: flower, image: mher/flower, tags: ["2.0.1"], probes: [liveness], env: {FLOWER_MAX_TASKS: "10000"}}]}
  - {namespace: production, name: recommender, kind: Deployment, replicas: 3, hpa: [3, 9], labels: {stack: python}, containers: [{name: gunicorn, image: ghcr.io/kirppu/recommender, tags: ["1.8.0", "1.9.2"], memory_limit: 2Gi, probes: [liveness, readiness], env: {GUNICORN_WORKERS: "4", CANDIDATE_LIMIT: "300", LOG_LEVEL: info}}]}
  - {namespace: production, name: pricehint, kind: Deployment, replicas: 2, labels: {stack: python}, containers: [{name: uvicorn, image: ghcr.io/kirppu/pricehint, tags: ["0.6.3", "0.7.0"], env: {LOG_LEVEL: info}}], fault: {state: crash, container: uvicorn, log: "ModuleNotFoundError: No module named 'lightgbm'"}}
  - {namespace: production, name: shiplabel, kind: Deployment, replicas: 2, labels: {stack: rails}, containers: [{name: shiplabel, image: ghcr.io/kirppu/shiplabel, tags: ["4.4.0", "4.5.1"], probes: [liveness, readiness], env_from: [carriers], env: {POSTI_API_TOKEN: made-up-paketti-0417}}, {name: cloud-sql-proxy, image: gcr.io/cloud-sql-connectors/cloud-sql-proxy, tags: ["2.13.0"]}]}
  - {namespace: production, name: imgproxy, kind: Deployment, replicas: 3, containers: [{name: imgproxy, image: darthsim/imgproxy, tags: ["v3.24.1", "v3.25.0"], probes: [liveness, readiness], env: {IMGPROXY_WORKERS: "8", IMGPROXY_MAX_SRC_RESOLUTION: "30"}}]}
  - {namespace: production, name: opensearch, kind: StatefulSet, replicas: 3, containers: [{name: opensearch, image: opensearchproject/opensearch, tags: ["2.16.0"], memory_limit: 3Gi, probes: [readiness], env: {OPENSEARCH_JAVA_OPTS: "-Xms1g -Xmx1g"}}]}
  - {namespace: production, name: pgbouncer, kind: Deployment, replicas: 2, containers: [{name: pgbouncer, image: bitnami/pgbouncer, tags: ["1.23.1"], env: {PGBOUNCER_DEFAULT_POOL_SIZE: "40", PGBOUNCER_MAX_CLIENT_CONN: "900"}}]}
  - {namespace: production, name: sorry-page, kind: Deployment, replicas: 1, containers: [{name: nginx, image: nginx, tags: ["1.25.4"]}]}
  - {namespace: production, name: seller-payouts, kind: CronJob, schedule: "0 9 * * 1-5", labels: &money {area: money}, containers: [{name: rake, image: ghcr.io/kirppu/monolith, tags: ["f6a47c0"], env: {MIN_PAYOUT_CENTS: "500"}}]}
  - {namespace: production, name: escrow-release, kind: CronJob, schedule: "10 3 * * *", labels: *money, containers: [{name: rake, image: ghcr.io/kirppu/monolith, tags: ["f6a47c0"]}]}
  - {namespace: production, name: expire-listings, kind: CronJob, schedule: "20 4 * * *", containers: [{name: rake, image: ghcr.io/kirppu/monolith, tags: ["f6a47c0"]}]}
  - {namespace: production, name: sitemap, kind: CronJob, schedule: "40 2 * * *", containers: [{name: rake, image: ghcr.io/kirppu/monolith, tags: ["f6a47c0"]}]}
  - {namespace: production, name: weekly-digest, kind: CronJob, schedule: "0 17 * * 0", suspended: true, containers: [{name: rake, image: ghcr.io/kirppu/monolith, tags: ["f6a47c0"]}]}
  - {namespace: production, name: shopping-feed, kind: CronJob, schedule: "5 5 * * *", containers: [{name: feed, image: ghcr.io/kirppu/brains, tags: ["v215"]}], fault: {state: crash, container: feed, log: "UnicodeEncodeError: 'latin-1' codec can't encode character in listing title"}}
  - {namespace: staging, name: kirppu-web, kind: Deployment, replicas: 2, labels: *web, containers: [{name: puma, image: ghcr.io/kirppu/monolith, tags: ["f6a47c0", "2b9e5d1"], memory_limit: 1Gi, probes: [liveness, readiness], env_from: [rails-env], env: {WEB_CONCURRENCY: "1", RAILS_MAX_THREADS: "3", RAILS_LOG_LEVEL: debug, BULLET_ENABLED: "true"}}]}
  - {namespace: staging, name: kirppu-api, kind: Deployment, replicas: 1, labels: *web, containers: [{name: puma, image: ghcr.io/kirppu/monolith, tags: ["f6a47c0", "2b9e5d1"], probes: [liveness, readiness], env_from: [rails-env], env: {API_PAGE_SIZE: "24", RAILS_LOG_LEVEL: info}}]}
  - {namespace: staging, name: sidekiq-default, kind: Deployment, replicas: 1, labels: *sk, containers: [{name: sidekiq, image: ghcr.io/kirppu/monolith, tags: ["f6a47c0", "2b9e5d1"], env_from: [rails-env], env: {SIDEKIQ_CONCURRENCY: "5"}}]}
  - {namespace: staging, name: sidekiq-mailers, kind: Deployment, replicas: 1, labels: *sk, containers: [{name: sidekiq, image: ghcr.io/kirppu/monolith, tags: ["f6a47c0", "2b9e5d1"], env: {SIDEKIQ_CONCURRENCY: "2", SMTP_ADDRESS: mailpit}}]}
  - {namespace: staging, name: celery-images, kind: Deployment, replicas: 1, labels: *cel, containers: [{name: worker, image: ghcr.io/kirppu/brains, tags: ["v215", "v218"], env_from: [celery-env], env: {CELERY_WORKER_CONCURRENCY: "2", WEBP_QUALITY: "70"}}]}
  - {namespace: staging, name: celery-moderation, kind: Deployment, replicas: 1, labels: *cel, containers: [{name: worker, image: ghcr.io/kirppu/brains, tags: ["v215", "v218"], env_from: [celery-env], env: {COUNTERFEIT_THRESHOLD: "0.6", MODEL_NAME: fakes-v10}}]}
  - {namespace: staging, name: recommender, kind: Deployment, replicas: 1, labels: {stack: python}, containers: [{name: gunicorn, image: ghcr.io/kirppu/recommender, tags: ["1.9.2", "1.10.0"], memory_limit: 1Gi, probes: [liveness, readiness], env: {GUNICORN_WORKERS: "1", LOG_LEVEL: info}}], fault: {state: probe-failing, container: gunicorn, log: "loading embeddings shard 3/12"}}
  - {namespace: staging, name: shiplabel, kind: Deployment, replicas: 1, labels: {stack: rails}, containers: [{name: shiplabel, image: ghcr.io/kirppu/shiplabel, tags: ["4.5.1", "4.6.0"], probes: [readiness], env: {DEFAULT_CARRIER: dummy}}]}
  - {namespace: staging, name: opensearch, kind: StatefulSet, replicas: 1, containers: [{name: opensearch, image: opensearchproject/opensearch, tags: ["2.17.1"], memory_limit: 2Gi}]}
  - {namespace: staging, name: mailpit, kind: Deployment, replicas: 1, containers: [{name: mailpit, image: axllent/mailpit, tags: ["v1.20.4"], env: {MP_MAX_MESSAGES: "500"}}]}
  - {namespace: staging, name: seller-payouts, kind: CronJob, schedule: "0 11 * * *", suspended: true, labels: *money, containers: [{name: rake, image: ghcr.io/kirppu/monolith, tags: ["2b9e5d1"]}]}
  - {namespace: staging, name: expire-listings, kind: CronJob, schedule: "20 4 * * *", containers: [{name: rake, image: ghcr.io/kirppu/monolith, tags: ["2b9e5d1"]}]}
  - {namespace: qa, name: kirppu-web, kind: Deployment, replicas: 1, labels: *web, containers: [{name: puma, image: ghcr.io/kirppu/monolith, tags: ["2b9e5d1", "c70aa93"], probes: [liveness, readiness], env: {RAILS_LOG_LEVEL: debug, SKIP_CAPTCHA: "false"}}]}
  - {namespace: qa, name: sidekiq-default, kind: Deployment, replicas: 1, labels: *sk, containers: [{name: sidekiq, image: ghcr.io/kirppu/monolith, tags: ["2b9e5d1", "c70aa93"], env: {SIDEKIQ_CONCURRENCY: "3"}}]}
  - {namespace: qa, name: stripe-mock, kind: Deployment, replicas: 1, containers: [{name: stripe-mock, image: stripe/stripe-mock, tags: ["v0.188.0", "v0.199.9"]}], fault: {state: image-pull, container: stripe-mock, log: ""}}
  - {namespace: qa, name: selenium-chrome, kind: Deployment, replicas: 2, containers: [{name: chrome, image: selenium/standalone-chrome, tags: ["128.0"], memory_limit: 1Gi, env: {SE_NODE_MAX_SESSIONS: "2"}}]}
redis:
  production-cache:
    - {key: "views/listings/{n}/card", count: 500, ttl: 86400}
    - {key: "views/categories/{n}/tree", count: 40, ttl: 86400}
    - {key: "cache:shop:{n}:stats", count: 120, ttl: 43200}
    - {key: "recs:user:{n}", count: 250, ttl: 43200}
    - {key: "cache:homepage:featured", ttl: 43200}
    - {key: "cache:exchange_rates", ttl: 43200}
    - {key: "rack::attack:ban:203.0.113.{n}", count: 30, ttl: 43200}
    - {key: "feature:make_an_offer", type: hash, members: {boolean: "true"}}
    - {key: "feature:bundle_discounts", type: hash, members: {boolean: "false"}}
    - {key: "feature:video_listings", type: hash, members: {percentage: "10"}}
    - {key: "site_settings", type: hash, members: {signups_open: "yes", klarna_checkout: "yes", free_shipping: "no", max_photos: "12"}}
    - {key: "announcement", value: "none"}
    - {key: "checkout:paused", value: "0"}
    - {key: "sellers:beta", type: set, members: [mummola, retroriikka, vinyylivaja, second_sara]}
    - {key: "sellers:frozen", type: set, members: [luxdeals99, quickflip]}
    - {key: "search:banned_terms", type: set, members: [replica, ivory, airsoft, fur]}
  production-jobs:
    - {key: "queue:default", type: list, size: 342}
    - {key: "queue:mailers", type: list, size: 1875}
    - {key: "queue:payments", type: list, size: 27}
    - {key: "celery:images", type: list, size: 6400}
    - {key: "celery:moderation", type: list, size: 913}
    - {key: "dead", type: zset, size: 156}
    - {key: "celery-task-meta-{n}", count: 300, ttl: 86400}
    - {key: "uniquejobs:{n}", count: 45}
    - {key: "redbeat::lock", ttl: 40000}
    - {key: "lock:sitemap"}
    - {key: "lock:payouts:daily", ttl: 40000}
    - {key: "lock:order:{n}", count: 80, ttl: 40000}
  staging:
    - {key: "views/listings/{n}/card", count: 30, ttl: 86400}
    - {key: "queue:default", type: list, size: 64}
    - {key: "feature:make_an_offer", type: hash, members: {boolean: "true"}}
    - {key: "feature:bundle_discounts", type: hash, members: {boolean: "false"}}
    - {key: "site_settings", type: hash, members: {signups_open: "yes", klarna_checkout: "no", free_shipping: "no", max_photos: "20"}}
