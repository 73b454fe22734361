name: storm-mode
summary: Prepare claims intake for a surge after a storm, hail or flood.
examples: ["activate storm mode", "hail is coming, get claims ready for the surge"]
steps:
  - {name: redis.set, args: {instance: core, key: "catastrophe:mode", value: "on"}}
  - {name: k8s.scale, args: {namespace: claims, name: fnol-intake, replicas: 10}}
  - {name: k8s.scale, args: {namespace: claims, name: photo-upload, replicas: 6}}
