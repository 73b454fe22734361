name: stop-the-money
summary: Halt checkout, payment jobs and payouts during a payment incident.
examples: ["stop the money", "payment incident, halt all money movement"]
steps:
  - {name: redis.set, args: {instance: production-cache, key: "checkout:paused", value: "1"}}
  - {name: k8s.scale, args: {namespace: production, name: sidekiq-payments, replicas: 0}}
  - {name: k8s.suspend_job, args: {namespace: production, name: seller-payouts}}
