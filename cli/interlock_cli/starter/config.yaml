# The executor's configuration; docs/configuration.md has every setting. It is read at each start.
# It may hold passwords, so keep it out of Git.

# The executor touches only what is named here, with whatever rights these credentials have.
# `interlock rbac` prints a narrower account. Empty `namespaces` means the whole cluster.
$clusters

$redis

# What "in staging" means. Without this, words such as prod and stg in the names of
# namespaces, clusters and Redis instances decide.
# environments:
#   production: {namespaces: [shop, billing]}
#   staging: {aliases: [qa], namespaces: ["qa-*"]}

# An edit to the policy holds from the next decision.
policy: $policy

# A folder of your own procedures, one YAML file each: see docs/runbooks.md.
# runbooks: /etc/interlock/runbooks

# Who is who. What an unlisted author asks for through a source always needs approval.
# people:
#   ada: {role: approver, teams: [platform], authors: {slack: [U012ABCDEF]}}

# Where tickets come from, beside the CLI and the dashboard: see docs/sources.md.
# sources:
#   alertmanager: {secrets: [A-LONG-RANDOM-SECRET]}
