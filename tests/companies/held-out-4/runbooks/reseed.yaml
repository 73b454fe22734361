name: reseed
summary: Reset a test environment's data to the seeds.
examples: ["reseed staging", "reset the test data on qa"]
parameters:
  environment: {choices: [staging, qa]}
steps:
  - name: k8s.run_task
    args: {namespace: "{environment}", name: kirppu-web, command: [bin/rails, "db:seed:replant"]}
  - {name: k8s.restart, args: {namespace: "{environment}", name: sidekiq-default}}
