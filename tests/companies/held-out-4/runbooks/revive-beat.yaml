name: revive-beat
summary: Get Celery's periodic tasks firing again by dropping the scheduler's lock and restarting it.
examples: ["revive beat", "periodic celery tasks have stopped firing"]
steps:
  - {name: redis.delete, args: {instance: production-jobs, keys: ["redbeat::lock"]}}
  - {name: k8s.restart, args: {namespace: production, name: celery-beat}}
