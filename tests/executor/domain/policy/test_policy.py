import re
import runpy
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatchcase
from importlib import resources

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from interlock_cli.main import app
from interlock_contracts.actions.activity import PastWrite, RecentActivity
from interlock_contracts.actions.inventory import Environment, Found, FoundKey, Inventory, KeyFamily, Place
from interlock_contracts.actions.kubernetes import ClusterInfo, Event, EventList, Listing, Row
from interlock_contracts.actions.redis import KeyList
from interlock_executor.config.policy_file import InvalidPolicy
from interlock_executor.domain.assessment import Facts, Owner, Resource
from interlock_executor.domain.identity import Identity
from interlock_executor.domain.mode import Mode
from interlock_executor.domain.policy.verdict import EarlierWrite, Proposal
from interlock_executor.domain.policy.writes import decide
from interlock_executor.targets.redis.keys import could_reach, key_bytes, key_text
from tests.support.built_in import PolicyFile, decide_read, parse, withhold
from tests.support.commands import ROOT

DOCS = ROOT / "docs"
NOW = datetime(2030, 1, 2, 12, tzinfo=UTC)
ANA = Identity(name="ana", teams=["shop"])
BO = Identity(name="bo")
STRANGER = Identity(name="github:someone", known=False)
SANDBOX = parse((resources.files("interlock_sandbox") / "policy.yaml").read_text())
CART = Resource(id="shop/cart", cluster="prod", namespace="shop", name="cart")
COREDNS = Resource(id="kube-system/coredns", cluster="prod", namespace="kube-system", name="coredns")


def keys(*names, pattern=None):
    return Resource(id="keys", instance="cache", keys=list(names), pattern=pattern)


def verdict(
    policy, action="k8s.restart", target=CART, *, authors=(ANA,), mode=Mode.AUTO, now=NOW, earlier=(), **facts
):
    decided = decide(
        Proposal(action, target, Facts(**facts), list(authors), mode, now, list(earlier)), policy
    )
    return decided.effect, decided.rule


def ran(minutes_ago, action="k8s.restart", target=CART, unattended=True, failed=False):
    return EarlierWrite(action, target.id, NOW - timedelta(minutes=minutes_ago), unattended, failed)


@pytest.mark.parametrize(
    ("action", "target", "facts", "expected"),
    [
        ("k8s.restart", CART, {}, ("auto", "default")),
        ("k8s.restart", COREDNS, {}, ("deny", "protect-kube-system")),
        ("k8s.scale", CART, {"replicas": 20}, ("auto", "default")),
        ("k8s.scale", CART, {"replicas": 21}, ("deny", "max-replicas")),
        ("k8s.scale", CART, {"replicas": 0}, ("approve", "scale-to-zero")),
        (
            "k8s.scale",
            CART,
            {"owner": Owner(controller="hpa", advice="Move its bounds.")},
            ("deny", "owned-by-hpa"),
        ),
        ("k8s.drain", Resource(id="n", name="node-1"), {}, ("approve", "drains")),
        ("redis.delete", keys("a", "queue:refunds"), {}, ("deny", "protect-queues")),
        ("redis.delete", keys(r"\x71ueue:refunds"), {}, ("deny", "protect-queues")),
        ("redis.delete", keys("queued", "*"), {}, ("auto", "default")),
        ("redis.delete_matching", keys(pattern="a:*"), {"keys": 100}, ("auto", "default")),
        ("redis.delete_matching", keys(pattern="a:*"), {"keys": 101}, ("approve", "bulk-delete")),
        ("redis.delete_matching", keys(pattern="a:*"), {"keys": 10_001}, ("deny", "too-many-keys")),
    ],
)
def test_the_sandbox_policy(action, target, facts, expected):
    assert verdict(SANDBOX, action, target, **facts) == expected


@pytest.mark.parametrize("pattern", ["*", "q*", "*:old", "?ueue:*", "[pq]ueue:*", r"\queue:*", r"\x71ueue:a"])
def test_a_pattern_that_could_reach_a_protected_prefix_is_denied_though_it_finds_nothing(pattern):
    assert verdict(SANDBOX, "redis.delete_matching", keys(pattern=pattern)) == ("deny", "protect-queues")


@settings(derandomize=True)
@given(st.text("ab:*?", max_size=6), st.text("ab:", max_size=6), st.integers(0, 6))
def test_a_pattern_can_reach_each_prefix_of_a_key_that_it_matches(pattern, key, length):
    assert could_reach(pattern, key[:length].encode()) or not fnmatchcase(key, pattern)


@settings(derandomize=True)
@given(st.binary() | st.text(r"\x4a1é ").map(str.encode))
def test_any_key_has_a_printable_spelling_that_leads_back_to_it(raw):
    assert key_text(raw).isprintable()
    assert key_bytes(key_text(raw)) == raw


def test_the_mode_is_a_ceiling_and_a_denial_shows_through_it():
    assert verdict(SANDBOX, mode=Mode.COPILOT) == ("approve", "mode")
    assert verdict(SANDBOX, "k8s.scale", replicas=0, mode=Mode.DRY_RUN) == ("dry_run", "mode")
    assert verdict(SANDBOX, target=COREDNS, mode=Mode.DRY_RUN) == ("deny", "protect-kube-system")


@pytest.mark.parametrize("authors", [[STRANGER], [ANA, STRANGER], []])
def test_an_unknown_author_never_gets_auto(authors):
    assert verdict(SANDBOX, authors=authors) == ("approve", "unknown-author")


def test_a_plan_has_the_least_authority_of_its_authors():
    policy = parse("default: deny\nrules: [{name: shop, teams: Shop, namespaces: sh*, effect: auto}]")
    assert verdict(policy) == ("auto", "shop")
    assert verdict(policy, authors=[ANA, BO]) == ("deny", "default")


@pytest.mark.parametrize("order", [1, -1])
def test_the_strictest_rule_wins_in_any_order(order):
    rules = [
        "{name: all, effect: auto}",
        "{name: cart, names: [cart], except_teams: [shop], effect: dry_run}",
    ]
    policy = parse(f"default: deny\nrules: [{', '.join(rules[::order])}]")
    assert verdict(policy, authors=[BO]) == ("dry_run", "cart")
    assert verdict(policy, authors=[ANA]) == ("auto", "all")


@pytest.mark.parametrize("effect", ["auto", "approve"])
def test_a_rule_that_allows_a_prefix_must_cover_every_key(effect):
    policy = parse(f"default: deny\nrules: [{{name: pages, key_prefixes: ['page:*'], effect: {effect}}}]")
    assert verdict(policy, "redis.delete", keys("page:1", "page:2")) == (effect, "pages")
    assert verdict(policy, "redis.delete_matching", keys("page:1", pattern="page:*")) == (effect, "pages")
    assert verdict(policy, "redis.delete", keys("page:1", "lock")) == ("deny", "default")
    assert verdict(policy, "redis.delete_matching", keys("page:1", pattern="pa*")) == ("deny", "default")
    assert verdict(policy) == ("deny", "default")


def test_memory_and_cordoned_nodes_are_limited():
    policy = parse("default: auto\nlimits: [{name: size, max_memory: 1Gi, max_cordoned_nodes: 1}]")
    assert verdict(policy, memory_bytes=2**30, cordoned_nodes=["a"])[0] == "auto"
    assert (
        verdict(policy, memory_bytes=2**30 + 1)[0] == verdict(policy, cordoned_nodes=["a", "b"])[0] == "deny"
    )


def test_both_bounds_of_an_autoscaler_are_limited():
    policy = parse("default: auto\nlimits: [{name: size, min_replicas: 2, max_replicas: 8}]")
    effects = [
        verdict(policy, fewest_replicas=low, replicas=high)[0] for low, high in ((2, 8), (1, 8), (2, 9))
    ]
    assert effects == ["auto", "deny", "deny"]


def test_a_pasted_no_break_space_and_an_emptied_section_change_nothing():
    clean = "default: auto\nrules: [{name: no, effect: deny, teams: [shop, interns]}]\n"
    assert parse(clean.replace(" ", "\xa0") + "limits:\n  # - {name: size}\n") == parse(clean)


def last_of_plan(policy, *steps):
    *before, last = (Proposal(*step, [ANA], Mode.AUTO, NOW) for step in steps)
    return decide(replace(last, before=before), parse(policy)).effect


def test_the_nodes_of_a_plan_add_up_once_each_and_within_their_cluster():
    def cordon(node, *already, cluster="prod"):
        target = Resource(id=node, cluster=cluster, name=node)
        return "k8s.cordon", target, Facts(cordoned_nodes=[node, *already])

    policy = "default: auto\nlimits: [{name: size, max_cordoned_nodes: 2}]"
    assert last_of_plan(policy, cordon("a"), cordon("b"), cordon("c")) == "deny"
    assert last_of_plan(policy, cordon("a"), cordon("b", "a")) == "auto"  # as it is judged once `a` is done
    assert last_of_plan(policy, cordon("a"), cordon("b", cluster="test"), cordon("c")) == "auto"


def test_only_the_keys_that_a_limit_is_about_add_up():
    page, user = (("redis.delete_matching", keys(pattern=p), Facts(keys=60)) for p in ("page:*", "user:*"))
    policy = "default: auto\nlimits: [{name: size, key_prefixes: ['user:'], max_keys: 100}]"
    assert (last_of_plan(policy, page, user), last_of_plan(policy, user, user)) == ("auto", "deny")


def test_a_cooldown_counts_one_action_on_one_target():
    assert verdict(SANDBOX, earlier=[ran(4.9)]) == ("approve", "repeated-restart-or-rollback")
    assert verdict(SANDBOX, earlier=[ran(5), ran(1, target=COREDNS), ran(1, "k8s.scale")])[0] == "auto"


def test_the_budget_counts_the_unattended_writes_of_one_hour():
    policy = parse("default: auto\nbudget: {writes_per_hour: 2}")
    assert verdict(policy, earlier=[ran(1), ran(2, unattended=False), ran(61)])[0] == "auto"
    assert verdict(policy, earlier=[ran(1), ran(59)]) == ("approve", "budget")
    second_step = Proposal("k8s.restart", CART, Facts(), [ANA], Mode.AUTO, NOW, [ran(1)], ahead=1)
    assert decide(second_step, policy).rule == "budget"


def test_repeated_failures_pause_unattended_writes():
    policy = parse("default: auto\npause: {failures: 2, minutes: 10}")
    assert verdict(policy, earlier=[ran(1, failed=True), ran(2), ran(11, failed=True)])[0] == "auto"
    assert verdict(policy, earlier=[ran(1, failed=True), ran(9, failed=True)]) == ("approve", "pause")


@pytest.mark.parametrize(
    ("window", "first", "last"),
    [
        ("days: [Friday], hours: 17:00-9:00", "2030-01-04 16:00", "2030-01-05 07:59"),
        ("days: [sat, sun]", "2030-07-05 22:00", "2030-07-07 21:59"),
        ("hours: 16:00-24:00", "2030-01-04 15:00", "2030-01-04 22:59"),
        ("days: [sat], hours: 22:00-06:00", "2030-03-30 21:00", "2030-03-31 03:59"),  # the clocks go forward
        ("days: [sat], hours: 22:00-06:00", "2030-10-26 20:00", "2030-10-27 04:59"),  # and back
        ("from: 2030-12-24 12:00, until: 2031-01-02", "2030-12-24 11:00", "2031-01-01 22:59"),
    ],
)
def test_a_freeze_follows_the_wall_clock_of_its_zone(window, first, last):
    policy = parse(f"default: auto\nfreezes: [{{name: quiet, timezone: Europe/Berlin, {window}}}]")
    first, last = (datetime.fromisoformat(f"{moment}Z") for moment in (first, last))
    moments = [first - timedelta(minutes=1), first, last, last + timedelta(minutes=1)]
    assert [verdict(policy, now=now)[0] for now in moments] == ["auto", "deny", "deny", "auto"]


RULE = "default: auto\nrules:\n  - name: a\n    effect: deny\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (RULE + "    namespace: x", "line 5: namespace: unknown key. Did you mean 'namespaces'?"),
        (
            RULE + "    actions:\n      - k8s.scale\n      - k8s.restrat",
            "line 7: .*Did you mean 'k8s.restart'",
        ),
        (RULE + "    actions: [k8s.logs]", "line 5: actions: no write is named"),
        (RULE + "    namespaces: []", "line 5: namespaces"),
        (RULE + "    namespaces:", "line 5: namespaces"),
        (RULE + "    namespaces: a, b", "line 5: namespaces"),
        (RULE + "    key_prefixes: ['a:*:b']", "line 5: .*not a pattern"),
        (RULE + "    namespaces: x\n    key_prefixes: y", "line 3: .*never applies"),
        (RULE + "    effect: auto", "line 5: effect: already given on line 4"),
        ("default: *Hunter2x", "line 1: put quotes around a value that starts with . or !$"),
        (RULE + "  - {name: a, effect: auto}", "line 5: name: another entry"),
        (RULE + "\tnames: x", "line 5: "),
        (RULE + "\0", "line 5: "),
        (RULE + "limits: [{name: b}]", "line 5: .*at least one bound"),
        (RULE + "cooldowns: [{name: b, minutes: 1441}]", "line 5: minutes"),
        (RULE + "freezes: [{name: b, timezone: Mars/Base}]", "line 5: timezone"),
        (RULE + "freezes: [{name: b, timezone: Europe}]", "line 5: timezone"),
        (RULE + "? [a]\n: b", "line 5: "),
        ("default: allow", "line 1: default: .*'auto'"),
        ("", "line 1: default"),
        ("- a", "line 1: expected keys"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, expected):
    with pytest.raises(InvalidPolicy, match=expected):
        parse(text)


def test_an_edit_holds_at_once_and_a_broken_one_leaves_the_last_good_file(tmp_path):
    path = tmp_path / "policy.yaml"
    path.write_bytes(b"\xef\xbb\xbfdefault: Auto\r\n")
    file = PolicyFile(path)
    assert (file.current.default, file.fault) == ("auto", None)

    path.write_text("default: dry_run")
    assert file.current.default == "dry_run"
    path.write_text("default: auto\nrulez: []")
    assert (file.current.default, file.text) == ("dry_run", "default: dry_run")
    assert "line 2" in file.fault
    with pytest.raises(InvalidPolicy, match="line 2"):
        PolicyFile(path)
    path.unlink()
    assert (file.current.default, "cannot be read" in file.fault) == ("dry_run", True)
    path.write_text("default: deny")
    assert (file.current.default, file.fault) == ("deny", None)


def test_with_no_file_nothing_runs_unattended():
    policy = PolicyFile(None).current
    assert (verdict(policy)[0], verdict(policy, target=COREDNS)[0]) == ("approve", "deny")


READS = parse("""
default: auto
reads:
  - {name: shop, namespaces: [shop], except_teams: [shop]}
  - {name: sessions, key_prefixes: ["session:"]}
  - {name: logs, actions: [k8s.logs], clusters: [prod]}
""")


@pytest.mark.parametrize(
    ("name", "args", "rule"),
    [
        ("k8s.list", {"namespace": " Shop"}, "shop"),
        ("k8s.list", {}, None),
        ("k8s.describe", {"name": "cart"}, "shop"),
        ("k8s.describe", {"name": "shop", "kind": "Namespace", "namespace": "other"}, "shop"),
        ("k8s.describe", {"name": "node-1", "kind": "Node"}, None),
        ("release.history", {"namespace": "shop", "name": "cart"}, "shop"),
        ("k8s.logs", {"namespace": "other", "name": "a"}, "logs"),
        ("k8s.logs", {"namespace": "other", "name": "a", "cluster": "test"}, None),
        ("redis.inspect", {"key": r"\x73ession:1"}, "sessions"),
        ("redis.list_keys", {"pattern": "session:*"}, "sessions"),
        ("redis.list_keys", {"pattern": "*"}, None),
        ("tickets.recent", {"name": "session:1"}, "sessions"),
        ("inventory.find", {"text": "shop"}, None),
    ],
)
def test_a_read_that_names_a_denied_place_is_refused(name, args, rule):
    denial = decide_read(name, args, [ANA, BO], READS)
    assert (denial and denial.rule) == rule


def test_a_read_across_places_leaves_the_denied_ones_out():
    places = ["shop", "other"]
    names = ["session:1", "other:1"]
    rows = [Row(kind="Pod", namespace=n, name="a", healthy=False, status="Error") for n in places]
    events = [Event(type="Normal", reason="", message="", kind="Pod", namespace=n, name="a") for n in places]
    writes = [
        PastWrite(ticket_id="1", name="k8s.restart", args={"namespace": n}, status="", at=NOW) for n in places
    ]
    results = [
        Listing(cluster="c", kind="Pod", rows=rows, total=2, unhealthy=2),
        EventList(events=events, total=2),
        ClusterInfo(
            cluster="c",
            version="",
            nodes=[],
            total_nodes=0,
            namespaces=places,
            total_namespaces=2,
            total_pods=0,
        ),
        KeyList(instance="i", pattern="*", keys=names, total=2),
        RecentActivity(tickets=[], writes=writes, total_tickets=0, total_writes=2),
        Inventory(
            objects=[Found(cluster="c", kind="Namespace", name=n) for n in places],
            keys=[FoundKey(instance="i", key=key) for key in names],
            families=[KeyFamily(instance="i", prefix="session:", count=1)],
            environments=[Environment(name="qa", places=[Place(cluster="c", namespace=n) for n in places])],
        ),
    ]
    for result in results:
        shown = withhold(result, [BO], READS).model_dump_json()
        assert "other" in shown
        assert not re.search(r'shop|session|":2\b', shown)
    assert withhold(results[0], [ANA], READS) == results[0]


def test_a_name_does_not_pass_for_unique_because_its_twin_is_hidden():
    twins = [Found(cluster="c", kind="Deployment", namespace=n, name="api") for n in ("shop", "other")]
    assert withhold(Inventory(objects=twins), [BO], READS).cut


def test_the_reference_in_the_docs_is_current():
    for path, text in runpy.run_path(DOCS / "generate.py")["pages"]().items():
        assert path.read_text("utf-8") == text, "Run: python docs/generate.py"


@pytest.fixture
def documented(tmp_path):
    path = tmp_path / "policy.yaml"
    path.write_text(re.search(r"```yaml\n(.*?)```", (DOCS / "policy.md").read_text("utf-8"), re.DOTALL)[1])
    return path


def test_check_accepts_the_documented_policy_and_names_the_line_of_a_mistake(documented):
    assert CliRunner().invoke(app, ["policy", "check", str(documented)]).exit_code == 0
    documented.write_text(documented.read_text().replace("effect: deny", "efect: deny"))
    result = CliRunner().invoke(app, ["policy", "check", str(documented)])
    assert (result.exit_code, "line 6: efect" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("k8s.scale namespace=payments name=checkout replicas=6", "auto, by default"),
        ("k8s.scale namespace=payments name=checkout replicas=50 --mode dry_run", "deny, by max-replicas"),
        ("redis.delete keys=a keys=queue:refunds", "deny, by protect-queues"),
        ("redis.delete_matching pattern=a:*", "given the live target: bulk-delete"),
        ("k8s.logs namespace=payments name=checkout", "allowed"),
        ("k8s.scael", "Did you mean 'k8s.scale'?"),
        ("k8s.scale namespace=payments name=checkout", "replicas: Field required"),
    ],
)
def test_explain_shows_the_deciding_rule_of_the_sandbox_policy(words, said, tmp_path):
    result = CliRunner().invoke(
        app, ["policy", "explain", *words.split()], env={"INTERLOCK_SANDBOX_DIR": str(tmp_path)}
    )
    assert said in result.output
