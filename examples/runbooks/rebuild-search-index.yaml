name: rebuild-search-index
summary: Rebuild the search index of hotels or flights, and restart its search API.
examples:
  - rebuild the hotels search index
  - search results for flights are out of date, please reindex them
parameters:
  product: {choices: [hotels, flights]}
steps:
  - {name: k8s.run_task, args: {namespace: "{product}", name: search-api, command: [bin/reindex, --all]}}
  - {name: k8s.restart, args: {namespace: "{product}", name: search-api}}
