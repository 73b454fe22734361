# What the second reader vouches for. See understanding/templates.yaml.
rules:
  sort: (deployment|service|app)
  one: "[<the>] [{place}] [<sort>] {target} [<sort>] [<at>]"
  workload: "[the {container} container of] (<one>|it [<at>])"
  release: (version|release|tag|image|build|deploy|one)
  back: ([from {old}] to [<release>] {value}|to [the|its] (previous|prior) [<release>])
sentences:
  release.rollback:
    - "[<one>] (roll back|rollback|roll-back|revert) [<workload>] [<back>] [<at>]"
    - (back it out|put the previous <release> back|go back {less} (release|version))
    - roll <workload> back [<back>|[by] {less} (release|releases|version|versions)] [<at>]
    - ((put|take) <workload> back (to|on)|(downgrade|restore) <workload> to|go back to) [<release>] {value} [<at>]
    - (undo|revert|roll back|back out) the (last|latest) [{place}] {target} (deploy|release) [<at>]
    - <one> (rollback|needs a rollback) [<back>] [<at>]
    - rollback request
