# The second reader's templates that belong to no pack, in hassil's syntax: [optional], (one|another), <rule>, {slot}.
# A template may be narrow. It must never match words that could ask for anything else.
rules:
  please: (please|pls|plz|kindly)
  greeting: ((hi|hey|hello|yo|morning|good morning|good afternoon) [team|all|folks|there|guys|everyone|platform|ops|sre]|team|folks)
  someone: (you|u|we|someone|somebody|anyone|one of you|you guys|you all|y'all)
  ask: >-
    ((can|could|would|will) <someone> [<please>|just|quickly]|(i|we) (need|want) [you|someone] to
    |(i'd|we'd|i would|we would) like [you] to|need [you|someone] to|let's|lets|go ahead and|any chance you (could|can)
    |time to|you can|would you be so kind as to|feel free to|(request|requesting) [you] to)
  label: (urgent|request|requested action|action|change|ask|todo|task|operation|type|request type|fix|what do you need)
  opening: "[<greeting>] [and|so] [then|also|now|first|next|finally|ok|afterwards|<label>] [<please>] [<ask>] [<please>] [just|simply]"
  soon: (now|right now|right away|straight away|asap|immediately|today|too|as well|first|afterwards|real quick|quickly|rn|urgently)
  leisure: when you (can|get a chance|get a sec|get a moment|have a moment|have a sec|have a minute)
  closing: "[for (me|us)] [<please>] [<soon>] [<please>] [<leisure>] [thanks|thx|ty|ta|thank you|cheers]"
  the: (the|our)
  in: (in|on) [the] [namespace|ns|cluster] {place} [namespace|ns|env|environment|cluster]
  at: (<in>|{place})
  it: (it|them)
sentences:
  command:
    - "[run|execute|apply] [this|these|the following] thecommand [<in>]"
  courtesy:
    - "[<greeting>] [<please>] [many] [thanks|thx|ty|ta|thank you|cheers|tia] [so much|a lot|in advance|all|team]"
    - "[best|kind] regards"
    - "([when] <soon>|urgent|no rush|[and] then|<leisure>|<label>|reason|why|summary|description|context|background|details|justification|impact|what)"
    - "[<please>] (go ahead|do it) [<soon>|<leisure>] [<please>]"
    - "[<please>] [<ask>] [<please>] run [this|these|it|the following] [for me] [<please>]"
    - "(priority|severity|risk) (low|medium|high|normal|urgent|p1|p2|p3|p4)"
  detail:
    - "[env|environment|namespace|ns|cluster|instance|redis|in|on] [to] {place}"
    - "(service|app|application|workload|deployment|target|name|job|cronjob|node|pod|key|pattern) [name] [to] [{place}] {target}"
    - "container {container}"
    - "[requested|desired|target|new] (replicas|replica count|version|tag|image tag|ttl) [to] [{old} to] {value}"
    - "(current|bad) (replicas|replica count|version|tag) {old}"
