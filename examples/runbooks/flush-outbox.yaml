name: flush-outbox
summary: Send the mail that is stuck in the outbox of one environment, and restart its mailer.
examples:
  - flush the outbox in staging
  - emails are stuck in production, please push them out
parameters:
  # A choice that names an environment is also picked by its aliases, such as "prod" and "stg".
  environment: {choices: [production, staging]}
steps:
  - {name: k8s.run_task, args: {namespace: "mail-{environment}", name: mailer, command: [bin/flush-outbox]}}
  - {name: k8s.restart, args: {namespace: "mail-{environment}", name: mailer}}
