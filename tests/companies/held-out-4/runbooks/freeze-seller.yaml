name: freeze-seller
summary: Freeze a seller suspected of fraud and hide their listings.
examples: ["freeze seller badshop", "badshop is scamming buyers, take their shop offline"]
parameters:
  seller: {pattern: "[a-z0-9_]+", example: badshop, description: The seller's handle}
steps:
  - {name: redis.set, args: {instance: production-cache, key: "sellers:frozen", value: "{seller}"}}
  - name: k8s.run_task
    args: {namespace: production, name: backstage, command: [bin/rails, "sellers:hide_listings"], env: {SELLER: "{seller}"}}
