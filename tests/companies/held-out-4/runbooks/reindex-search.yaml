name: reindex-search
summary: Rebuild one search index in production.
examples: ["reindex listings", "search is out of date for shops, rebuild it", "rebuild the brands index"]
parameters:
  index: {choices: [listings, shops, brands]}
steps:
  - name: k8s.run_task
    args: {namespace: production, name: celery-indexer, command: [python, -m, brains.reindex], env: {INDEX: "{index}"}}
