"""From the demo to a team's own cluster: a first configuration, and its RBAC."""

import re
import shlex
from pathlib import Path
from typing import Annotated

import typer

from interlock_cli.output import fail
from interlock_sandbox.paths import default_dir

app = typer.Typer()

_PANEL = "Installing"


def _name(text: str) -> str:
    name = text.strip().lower()
    if not re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", name):
        raise typer.BadParameter(f"{text!r} is not a Kubernetes name.")
    return name


Namespaces = Annotated[
    list[str] | None,
    typer.Option(
        "--namespace", "-n", parser=_name, metavar="NAME", help="Keep to this namespace. Repeat it for each."
    ),
]


@app.command(rich_help_panel=_PANEL)
def init(
    context: Annotated[str | None, typer.Option(help="The kubeconfig's context for your cluster.")] = None,
    kubeconfig: Annotated[
        str, typer.Option(envvar="KUBECONFIG", metavar="PATH", help="The file that has the context.")
    ] = "~/.kube/config",
    namespaces: Namespaces = None,
    redis: Annotated[str | None, typer.Option(metavar="URL", help="Your Redis.")] = None,
    directory: Annotated[Path, typer.Option("--dir", help="Where to write.")] = Path("my-interlock"),
) -> None:
    """Write a commented configuration and a cautious policy for your own cluster and Redis."""
    from interlock_cli import starter

    directory = directory.expanduser().resolve()
    try:
        if not (context or redis):
            raise starter.CannotStart(f"Give --context, --redis or both. {starter.choices(kubeconfig)}")
        cluster = starter.cluster(kubeconfig, context.strip(), namespaces or []) if context else None
        starter.write(directory, cluster, starter.redis(redis) if redis else None)
    except starter.CannotStart as error:
        fail(str(error))
    typer.echo(f"Wrote config.yaml and policy.yaml in {directory}. To run Interlock on them, in dry_run:\n")
    typer.echo(f"  export INTERLOCK_SANDBOX_DIR={shlex.quote(str(directory))}")
    typer.echo("  interlock sandbox up --detach\n  interlock doctor")


@app.command(rich_help_panel=_PANEL)
def rbac(
    policy: Annotated[
        Path | None, typer.Option(help="Grant the writes that this policy allows. Default: the sandbox's.")
    ] = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Grant no write at all.")] = False,
    namespaces: Namespaces = None,
    cluster: Annotated[
        str | None, typer.Option(help="The cluster's name, if the policy's rules name clusters.")
    ] = None,
    account: Annotated[
        str, typer.Option(metavar="NAMESPACE/NAME", help="The ServiceAccount to make and to bind.")
    ] = "interlock/interlock-executor",
    kinds: Annotated[
        list[str] | None,
        typer.Option("--kind", metavar="PLURAL.GROUP", help="A custom kind that may be listed. Repeat it."),
    ] = None,
) -> None:
    """Print the least RBAC that the executor needs, for `kubectl apply -f -`."""
    import yaml

    from interlock_cli.commands.policy import load_policy
    from interlock_executor.targets import built_in
    from interlock_executor.targets.kubernetes.permissions import needed
    from interlock_executor.targets.kubernetes.policy import CLUSTERS
    from interlock_executor.targets.kubernetes.rbac import manifests

    home, slash, name = account.partition("/")
    if not slash:
        fail("Give --account as NAMESPACE/NAME.")
    kinds = [kind.strip().lower() for kind in kinds or []]
    if not all(re.fullmatch(r"(?!secrets\.)[a-z0-9-]+(\.[a-z0-9-]+){2,}", kind) for kind in kinds):
        fail("Give --kind as `kubectl get crd` names it, such as scaledobjects.keda.sh.")
    if not (policy or namespaces):
        cluster, namespaces = _configured_cluster(cluster)
    path, rules = (None, None) if read_only else load_policy(policy)
    if rules and not cluster and any(rule.patterns(CLUSTERS) for rule in rules.rules):
        fail(f"Rules in {path} name clusters, so say with --cluster which one this is for.")
    needs = needed(cluster or "", namespaces or [], rules, built_in.registry().handlers.values(), kinds)
    typer.echo(f"# Interlock's reads{f', and the writes that {path} allows' if path else ' only'}.")
    documents = manifests(needs, _name(home), _name(name))
    typer.echo(yaml.safe_dump_all(documents, sort_keys=False, default_flow_style=None), nl=False)


def _configured_cluster(wanted: str | None) -> tuple[str | None, list[str]]:
    """The sandbox's, with its namespaces, so that the account is no wider than what `init` was told."""
    import yaml

    path = default_dir() / "config.yaml"
    if not path.exists():
        return wanted, []
    try:
        clusters = yaml.safe_load(path.read_bytes()).get("clusters") or {}
        namespaces = {name: list(each.get("namespaces") or []) for name, each in clusters.items()}
    except (OSError, yaml.YAMLError, AttributeError, TypeError):
        fail(f"{path} cannot be read. Mend it, or give --policy or --namespace.")
    if not wanted and len(namespaces) > 1:
        fail(f"{path} has the clusters {', '.join(namespaces)}. Choose one with --cluster.")
    name = wanted or next(iter(namespaces), None)
    return name, namespaces.get(name, [])
