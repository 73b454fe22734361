name: unstick-claim
summary: Release a stuck claim and retry its workflow.
examples: ["unstick claim 7", "claim 7 is stuck in the workflow"]
parameters:
  claim: {pattern: "[0-9]+", example: "7", description: The claim number}
steps:
  - {name: redis.delete, args: {instance: core, keys: ["lock:claim:{claim}"]}}
  - name: k8s.run_task
    args: {namespace: claims, name: claims-api, container: app, command: [/app/bin/retry-workflow], env: {CLAIM_ID: "{claim}"}}
