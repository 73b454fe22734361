name: reload-tariffs
summary: Reload a product line's tariffs in production by dropping their cache and restarting rating.
examples: ["reload the motor tariffs", "new household rates are published, make rating pick them up"]
parameters:
  line: {choices: [motor, household]}
steps:
  - {name: redis.delete_matching, args: {instance: core, pattern: "tariffs::{line}-*"}}
  - {name: k8s.restart, args: {namespace: policy, name: rating-service}}
