name: close-ledger
summary: Freeze postings for the month-end close.
examples: ["start the month-end freeze", "freeze postings, accounting is closing the books"]
steps:
  - {name: k8s.suspend_job, args: {namespace: finance, name: commission-calc}}
  - {name: k8s.suspend_job, args: {namespace: finance, name: dunning-run}}
  - {name: k8s.scale, args: {namespace: finance, name: sap-connector, replicas: 0}}
