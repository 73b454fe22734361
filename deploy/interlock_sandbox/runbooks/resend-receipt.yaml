name: resend-receipt
summary: Send a customer the receipt for an order again.
examples:
  - resend the receipt for order 70412
  - the customer never got the receipt of order 70412, please email it again
parameters:
  order: {pattern: "[0-9]{4,10}", example: "70412"}
steps:
  # A parameter never stands in a command. The program reads it from a variable.
  - name: k8s.run_task
    args:
      namespace: payments
      name: checkout
      command: [bin/resend-receipt]
      env: {ORDER: "{order}"}
      timeout_seconds: 300
