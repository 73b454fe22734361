name: resync-order
summary: Sync an order's payment state from Stripe again.
examples: ["resync order 5", "order 5 was paid but still shows as pending"]
parameters:
  order: {pattern: "[0-9]+", example: "5", description: The order number}
steps:
  - {name: redis.delete, args: {instance: production-jobs, keys: ["lock:order:{order}"]}}
  - name: k8s.run_task
    args: {namespace: production, name: sidekiq-payments, command: [bin/rails, "orders:resync"], env: {ORDER_ID: "{order}"}}
