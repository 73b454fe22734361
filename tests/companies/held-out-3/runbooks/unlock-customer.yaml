name: unlock-customer
summary: Unlock a customer's portal login after too many failed attempts.
examples: ["unlock customer 12", "customer 12 is locked out of the portal"]
parameters:
  customer: {pattern: "[0-9]+", example: "12", description: The customer number}
steps:
  - {name: redis.delete, args: {instance: edge, keys: ["login:lockout:{customer}", "login:failures:{customer}"]}}
