"""What `interlock rbac` prints, and what the real API server then allows."""

import contextlib

import pytest
import yaml

from interlock_contracts.actions.kubernetes import OnNode
from interlock_executor.domain.errors import PartlyApplied
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.clusters import Clusters
from interlock_executor.targets.kubernetes.doctor import examine_cluster
from interlock_executor.targets.kubernetes.permissions import READING, needed
from interlock_executor.targets.kubernetes.settings import ClusterSettings
from interlock_executor.targets.kubernetes.writes.drain import Drain
from tests.executor.targets.kubernetes.writes.cases import make_node
from tests.executor.targets.kubernetes.writes.driver import Planned
from tests.install.tools import kubeconfig_with, rbac, token_of
from tests.support.built_in import HANDLERS, checkup, parse
from tests.support.waiting import eventually

OPEN = "default: approve"


def writes(policy, *namespaces):
    found = needed("main", namespaces, parse(policy), HANDLERS)
    return {(need.scope, need.verb, need.resource) for need, why in found.items() if why != [READING]}


def only(rule):
    return f"default: deny\nrules: [{{name: one, effect: approve, {rule}}}]"


def to_run_jobs(*namespaces):
    needs = [("create", "jobs"), ("patch", "jobs"), ("patch", "cronjobs"), ("patch", "cronjobs/status")]
    return {(namespace, *need) for namespace in namespaces for need in needs}


def but(rule):
    return f"default: auto\nrules: [{{name: one, effect: deny, {rule}}}]"


@pytest.mark.parametrize(
    ("policy", "granted"),
    [
        ("default: deny", set()),
        (only("actions: [k8s.run_job]"), to_run_jobs(None)),
        (only("actions: [k8s.run_job], namespaces: [a, b]"), to_run_jobs("a", "b")),
        (only("actions: [k8s.run_job], namespaces: ['team-*']"), to_run_jobs(None)),
        (only("actions: [k8s.run_job], clusters: [other]"), set()),
        (only("actions: [k8s.cordon]"), {(None, "patch", "nodes")}),
        (only("actions: [k8s.cordon], namespaces: [a]"), set()),
        (only("key_prefixes: ['session:']"), set()),
        (but("actions: ['k8s.*', 'release.*']"), set()),
    ],
)
def test_a_write_is_granted_only_where_the_policy_could_allow_it(policy, granted):
    assert writes(policy) == granted


@pytest.mark.parametrize("rule", ["teams: [interns]", "names: [checkout]", "namespaces: [kube-system]"])
def test_a_denial_for_some_takes_no_permission_away(rule):
    assert writes(but(rule)) == writes(OPEN)


def test_a_denied_namespace_is_only_read_even_by_a_drain():
    granted = writes(but("namespaces: [b]"), "a", "b")
    assert {
        ("a", "patch", "deployments"),
        ("a", "create", "pods/eviction"),
        (None, "patch", "nodes"),
    } <= granted
    assert {each for each in granted if each[0] == "b"} == set()


@pytest.fixture
def grant(cluster, namespace, services, tmp_path):
    """Applies the command's output, and gives that account's kubeconfig."""
    with contextlib.ExitStack() as applied:

        def grant(*options, without=()):
            printed = rbac("--account", f"{namespace}/agent", *options)
            assert "secrets" not in printed and "*" not in printed
            for manifest in yaml.safe_load_all(printed):
                deletable = [
                    rule["resources"] for rule in manifest.get("rules", []) if "delete" in rule["verbs"]
                ]
                assert deletable in ([], [["jobs"]])
                if (kind := manifest["kind"]) not in without:
                    made = cluster.create(manifest)["metadata"]
                    applied.callback(cluster.delete, kind, made.get("namespace"), made["name"])
            return kubeconfig_with(token_of(cluster, namespace, "agent"), services, tmp_path / "kubeconfig")

        yield grant


@pytest.fixture
def account(grant):
    """The doctor's findings as that account."""

    async def examine(*options, namespaces=(), policy=OPEN, without=()):
        path = grant(*options, without=without)
        client = Cluster("main", ClusterSettings(kubeconfig=path, namespaces=list(namespaces)))
        try:
            return await examine_cluster(client, checkup(parse(policy)))
        finally:
            await client.connection.close()

    return examine


@pytest.mark.slow
async def test_a_drain_leaves_the_pods_of_a_denied_namespace_and_evicts_the_rest(
    grant, cluster, namespace, tmp_path
):
    (tmp_path / "policy.yaml").write_text(but("namespaces: [default]"))
    path = grant("--policy", tmp_path / "policy.yaml", "--namespace", "default", "--namespace", namespace)
    clusters = Clusters({"main": ClusterSettings(kubeconfig=path, namespaces=["default", namespace])})
    drain, args = Drain(clusters), OnNode(node=namespace)
    async with contextlib.AsyncExitStack() as made:
        made.push_async_callback(clusters.close)
        make_node(cluster, args.node)
        made.callback(cluster.delete, "Node", None, args.node)
        for place in ("default", namespace):
            cluster.make_pod(place, "pinned", nodeName=args.node)
        made.callback(cluster.delete, "Pod", "default", "pinned")

        write = Planned(drain, args, await drain.assess(args))
        assert "`pods/eviction` in `default`" in write.warnings
        with pytest.raises(PartlyApplied, match=r"1 of 2 pods are evicted\. Not evicted: `default/pinned`"):
            await write.apply()

        eventually(lambda: not cluster.exists("Pod", namespace, "pinned"))
        assert "deletionTimestamp" not in cluster.get("Pod", "default", "pinned")["metadata"]


async def test_a_read_only_account_lacks_just_the_writes_that_a_policy_allows(account):
    [finding] = await account("--read-only", policy=only("actions: [k8s.run_job, k8s.delete_pod]"))

    assert finding.state == "fault" and "interlock rbac" in finding.cure
    assert finding.detail == (
        "The policy allows k8s.delete_pod, k8s.run_job, but the account cannot create pods/eviction; "
        "patch cronjobs, cronjobs/status; create/patch jobs."
    )


async def test_an_account_of_one_namespace_may_do_without_nodes(account, namespace, tmp_path):
    policy = only("actions: [k8s.restart]")
    (tmp_path / "policy.yaml").write_text(policy)
    options = ("--policy", tmp_path / "policy.yaml", "--namespace", namespace.upper())

    [finding] = await account(*options, namespaces=[namespace], policy=policy, without=["ClusterRoleBinding"])

    assert finding.state == "warning"
    assert finding.detail == (
        "The account cannot get/list/watch nodes; get/list persistentvolumes; "
        "list applications, helmreleases, kustomizations."
    )


async def test_an_account_of_one_namespace_cannot_serve_the_whole_cluster(account, namespace):
    [finding] = await account("--read-only", "--namespace", namespace, policy="default: deny")

    assert finding.state == "fault" and "get pods/log" in finding.detail and "`namespaces`" in finding.cure
