name: unblock-partner
summary: Lift a partner's rate limit and restart the booking API.
examples:
  - unblock acme
  - acme is being throttled, let them back in
parameters:
  partner: {pattern: "[a-z0-9-]+", example: acme}
steps:
  - {name: redis.delete, args: {keys: ["ratelimit:partner:{partner}"]}}
  - {name: k8s.restart, args: {namespace: hotels, name: booking-api}}
