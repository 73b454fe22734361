# What the second reader vouches for. See understanding/templates.yaml.
rules:
  sort: (deployment|deploy|statefulset|daemonset|service|app|pods)
  one: "[<the>] [{place}] [<sort>] {target} [<sort>] [<at>]"
  workload: (<one>|<it> [<at>])
  workloads: (<workload>|<one> [{target2}] and [<the>] {target3} [<sort>] [<at>])
  job: ([<the>] [{place}] [cronjob|cron job|job] {target} [cronjob|cron job|cron|job|schedule]|it|the (job|cronjob)) [<at>]
  node: ([<the>] [node] {target} [[{target2}] and {target3}] [node]|it|(the|that|this) node) [<at>]
  pods: (replicas|replica|pods|pod|instances|instance|copies)
  change: (set|bump [up]|raise|increase|lower|reduce|decrease|drop|change|update|put|take|bring|up|cut|get|grow|shrink|boost|lift|trim)
  # With "bump" or "set", a bare number may as well be a version.
  resize: (raise|increase|lower|reduce|decrease|drop|take|bring|get|cut|grow|shrink|trim)
  move: "[up|down|back|back up|back down|out] ([from {old}] [up|down] to|{old} to|at) {value}"
  kind: ((memory|mem|ram|cpu) (limit|limits|request|requests))
  box: "[<the>] ({container} (container|sidecar)|container {container}) (of|in|on)"
  whose: (of|on|for) [<box>] <workload>
  unit: "[gi|gib|gb|gigs|mi|mib|mb|cores|core|millicores]"
  second: "[[and] [the|its] (<kind>|limit|request) [to] {value2} <unit>]"
  bound: "[hpa|autoscaler] (min|max|minimum|maximum|minreplicas|maxreplicas|floor|ceiling) [replicas|pods]"
  hpa: (hpa|autoscaler)
  bounce: "[quick] [rolling|rollout] (restart|bounce|kick|reboot)"
  variable: "[the] [env|environment] [var|variable] {field} [env|environment] [var|variable]"
  setting: ({value}|true|false|debug|info|warn|warning|error|trace)
  assignment: <variable> [back] [from {old}] to <setting>
  map: "[the] [configmap|config map|cm] {name} [configmap|config map|cm]"
  probe: (liveness|readiness|startup) [probe] (timeout|period|initial delay|failure threshold|port)
  seconds: "[seconds|secs]"
  budget: (pod|pods|(memory|cpu) (limit|limits|request|requests))
  claim: (pvc|claim|volume|persistent volume claim)
sentences:
  k8s.restart:
    - (restart|bounce|recycle|kick|cycle|reboot|relaunch|roll|rolling restart|rollout restart|rolling bounce) [of|on] [all [of]] [<workloads>] [again]
    - (do|trigger|run|perform|need|requesting|request|get|have) a <bounce> [(of|on|for) <workloads>]
    - give <workload> a <bounce> [<at>]
    - (<workload> restart [required|needed]|[<workload>] (needs|need|wants|could use|could do with) (a <bounce>|restarting|bouncing|to be restarted)) [<at>]
    - ((get|have|need) <one> restarted|[would you] mind (restarting|bouncing) <workload>|(can|could) <one> be restarted|turn <workload> off and on again)
    - "[rolling] restart request"
  k8s.scale:
    - (scale [up|down|out|in]|<resize>) <workloads> <move> [<pods>] [<at>]
    - (scale [up|down|out|in]|<change>) <workloads> ['s] ((replicas|replica count) <move> [<pods>]|<move> <pods>) [<at>]
    - (scale [up|down|out]|<change>) [the] (replicas|replica count|number of replicas) [(of|on|for) <workload>] <move> [<at>]
    - scale [up|down] [<workload>] [to] {value} [<pods>] [<at>]
    - (scale [up|down] [<workload>] [up|down]|scale [up|down] request)
    - "[<one>] [requested|desired|new] (replicas|replica count) [{old} to|to] {value}"
    - <workload> [needs|back to|up to|down to|to|{old} to] {value} <pods> [<at>]
    - <one> (up|down) to {value} [<at>]
    - (run|put) <workload> (at|on|with) {value} <pods> [<at>]
    - (go to|give <workload>|need|get|have|run) {value} <pods> [(of|for|on) <workload>]
    - "{value} <pods> (of|for) <one>"
    - "[<one>] [add|need|give <workload>] {more} (more|extra|additional) ([{place}] {target} <pods> [<at>]|<pods> [(to|for|of|on) <workload>])"
    - add {more} <pods> [(to|for|of) <workload>]
    - take {less} <pods> (off|from) <workload>
    - (can|could) <one> go [up|down] to {value} <pods> [<at>]
    - (remove|drop) {less} <pods> from <workload>
    - (scale (up <workload>|<workload> up)|(increase|bump|grow) <workload>) by {more} [<pods>] [<at>]
    - (scale (down <workload>|<workload> down)|(reduce|decrease|shrink) <workload>) by {less} [<pods>] [<at>]
    - (double|halve|triple) ([the] (replicas|replica count) (of|on|for) <workload>|<one> ['s] <pods> [<at>])
  k8s.delete_pod:
    - (delete|kill|evict|terminate|remove) ([the] [pod] [{place}] {target} [pod]|it|(the|that|this) pod) [<at>]
  k8s.cordon:
    - cordon [off] [<node>]
    - mark <node> [as] unschedulable
    - ((stop|block|disable) scheduling on <node>|take <node> out of scheduling|put a cordon on <node>|fence off <node>)
    - stop new pods [from] (landing|being scheduled) on <node>
  k8s.uncordon:
    - (uncordon|un-cordon) [<node>]
    - (mark|make) <node> [as] schedulable [again]
    - put <node> back (in|into) (service|rotation|the pool|the scheduling pool)
    - (lift|remove|undo) the cordon [(on|from) <node>]
  k8s.drain:
    - (drain|evacuate) [<node>]
    - move (everything|all pods|all the pods|the pods) off <node>
  k8s.run_job:
    - "[manually] (run|rerun|re-run|trigger|re-trigger|retrigger|kick off|start|fire [off]|execute|launch|retry) <job> [manually|by hand|once [more]|again|now|one time] [<at>]"
    - (trigger|kick off|start|do|need) a [manual|one-off] run of <job>
  k8s.suspend_job:
    - (suspend|pause|disable) [<job>]
    - (stop <job> from running|put <job> on hold|(stop|turn off) [<the>] [{place}] {target} (cronjob|cron job|cron|schedule) [<at>])
  k8s.resume_job:
    - (resume|unsuspend|un-suspend|unpause|un-pause|re-enable|reenable|enable|reactivate) [<job>] [again]
    - (turn|switch) <job> back on [<at>]
    - <job> can be (resumed|unsuspended|unpaused|re-enabled) [again]
  k8s.set_resources:
    - "[<change>] [the|its] <kind> [<whose>] (<move>|{value}) <unit> <second> [<whose>|<at>]"
    - "[<change>] [<box>] <one> ['s] [{container} [container]] <kind> (<move>|{value}) <unit> <second> [<at>]"
    - <change> [the] {container} (container|sidecar) ['s] <kind> <move> <unit> (of|on|for|in) <one>
    - give [<box>] <workload> a (<kind> of {value} <unit>|{value} <unit> <kind>) [<at>]
    - add [another] {more} <unit> to (<one> ['s] <kind>|the <kind> <whose>) [<at>]
    - (double|halve) ((the|its) <kind> [<whose>]|<one> ['s] <kind> [<at>])
  k8s.set_image:
    - (deploy|ship|release|roll out|push|put|promote) [version|tag|image|image tag] {value} (to|on|onto|of|for) <workload> [(to|in|on) {place}]
    - (deploy|ship|release|roll out|update|upgrade|bump|move|promote) [<box>] <workload> [from {old}] [to|at] ((version|tag|image|image tag) {value}|{version}) [(to|in|on) {place}]
    - (set|update|change|bump) ([the] (image|image tag|tag) <whose>|<workload> ['s] (image|image tag|tag)) <move> [<at>]
    - (set|point) <workload> (to|at) {version} [<at>]
    - (set|update|change|bump) [the] [{place}] {target} (image|image tag|tag) <in> <move>
    - (can|could) <one> go (on|onto|to) {version} [<at>]
    - ((set|point) <workload> (to|at) (version|tag|image|image tag)|<one> (image|tag|image tag) [{old}] to) {value} [<at>]
  k8s.set_autoscaler:
    - "[<change>] [<one> ['s]|the|its] <bound> (<move>|{value}) [<pods>] [[and] [the] <bound> [to] {value2}] [(of|on|for) <one>|<at>]"
    - <change> [the] <bound> (of|on|for) ([the] <hpa> (of|on|for) <workload>|<one> ['s] [<hpa>]) [<at>] <move> [<at>]
    - "[set] (<one> ['s] <hpa>|[the] <hpa> [of|on|for] <one>) [<at>] [to] <bound> {value} [[and] <bound> {value2}] [<at>]"
    - let <workload> autoscale (between {value} and {value2}|up to {value}) [<pods>]
  k8s.set_env:
    - <change> <assignment> [and <variable> to ({value2}|true|false)] [(on|for|in) <workload>]
    - <change> <variable> (on|for|in|of) <workload> [back] [from {old}] to <setting> [<at>]
    - (unset|remove) <variable> (on|for|in|from) <workload>
  k8s.set_config:
    - <change> <assignment> in <map> [<at>]
    - <change> <variable> in <map> [<at>] [from {old}] to <setting> [<at>]
    - (unset|remove) <variable> (in|from) <map> [<at>]
  k8s.set_probe:
    - "[<change>|extend] [the|its] <probe> [<whose>] (<move>|{value}) <seconds> [<whose>|<at>]"
    - "[<change>|extend] [<box>] <one> ['s] <probe> (<move>|{value}) <seconds> [<at>]"
  k8s.set_quota:
    - <change> [the] [{place}] <budget> quota [<in>|(of|for) [the] [namespace] {place} [namespace]] <move> <unit> [<in>]
  k8s.resize_volume:
    - (<change>|resize|expand|extend) [the] [<claim>] {name} [<claim>] [<at>] <move> <unit> [<at>]
  k8s.delete_job:
    - (delete|remove|kill) [the] [stuck|failed] (job ({name}|{target})|({name}|{target}) job) [<at>]
