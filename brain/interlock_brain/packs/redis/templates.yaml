# What the second reader vouches for. See understanding/templates.yaml.
rules:
  sort: "[redis|cache|lock] (key|keys)"
  keys: "[all [of]|every|everything] [<the>] [stale] [<sort>] [matching|under] {target} [[{target2}] and {target3}] [keys|key|lock]"
  key: ([<the>] [<sort>] {target} [key]|it)
  where: (in|on|from) [the] ({place} [redis|cache|instance] [<in>]|redis [<in>])
  unit: "[seconds|second|secs|minutes|minute|mins|min|hours|hour|days|day]"
  flag: ([the] [flag|feature flag] {target} [flag|key]|[the] {field} [flag|field] (in|of) <key>)
  switch: (turn|switch|flip)
  delete: (delete|del|remove|clear [out]|flush|purge|wipe|drop|invalidate|evict|nuke|unlink|bust|erase|get rid of|clean out)
sentences:
  redis.delete:
    - <delete> (<keys>|<it>|(the|that|this) key) [<where>]
  redis.expire:
    - (set|change) [the|a|its] (ttl|expiry) [(of|on|for) <key>] [<where>] to {value} <unit> [<where>]
    - (set|put|add) a ({value} <unit> (ttl|expiry)|(ttl|expiry) of {value} <unit>) (on|to|for) <key> [<where>]
    - (expire <key> [<where>]|(make|have|let) <key> [<where>] expire|set <key> [<where>] to expire) (in|after) {value} <unit> [<where>]
    - give <key> [<where>] a ({value} <unit> ttl|ttl of {value} <unit>)
  redis.set:
    - (<switch> (on|off)|enable|disable) <flag> [<where>]
    - <switch> <flag> [<where>] (on|off) [<where>]
    - <switch> [the] {field} [flag] (on|off) in <key> [<where>]
    - set [redis] <flag> [<where>] to ({value}|on|off|true|false) [<where>]
    - set [the] [field] {field} to ({value}|on|off|true|false) in <key> [<where>]
    - add {value} to [the] [set] {target} [set] [<where>]
  redis.remove_members:
    - (remove|delete|drop) [the] [field|member] {field} [field|member] from [the] [hash|set] {target} [hash|set] [<where>]
