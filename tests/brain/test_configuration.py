"""Tickets about settings, marked as a faultless tagger would, against a real cluster's live values."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from interlock_brain.decide import decide
from interlock_brain.engines.keyless import EmbeddedEngine
from interlock_contracts.actions.inventory import Inventory
from interlock_contracts.messages import ActionResult, ReadError
from interlock_sandbox.sandbox import SERVICES
from tests.brain.turns import turn
from tests.brain.understanding import marked
from tests.executor.targets.kubernetes.writes.test_configuration import Shop, env, from_key, whole
from tests.support.waiting import eventually
from tests.support.world import User

NAMESPACE = "store"


@pytest.fixture(scope="module")
def api(sandbox):
    state = sandbox.up([*SERVICES, "executor"])
    with User(state.url, state.tokens["requester"]) as user:
        yield user
    sandbox.reset_targets()


def build(cluster, api):
    shop = Shop(cluster, cluster.make_namespace(NAMESPACE))
    shop.config_map("store-config", {"RATE_LIMIT": "600", "MAINTENANCE_MODE": "False", "threads": "4"})
    shop.config_map("files", {"poll_interval": "120", "logging.yaml": "a: 1\nb: 2\n"})
    own = env(DB_POOL="10", LOG_LEVEL="info", READ_TIMEOUT="5", WRITE_TIMEOUT="5", DB_USER="shop", FOO="1")
    own += env(DRY_RUN="true")
    rails = {
        "env": [*own, from_key("WORKERS", "store-config", "threads")],
        "envFrom": [whole("store-config")],
    }
    containers = [{"name": "nginx", "image": "nginx:1"}, {"name": "rails", "image": "rails:1", **rails}]
    cluster.make("Deployment", NAMESPACE, "storefront", 0, containers=containers)
    shop.mounting("tracker", "files")
    beside = {"name": "istio-proxy", "image": "proxy:1", "env": env(LOG_LEVEL="warn")}
    cluster.make("Deployment", NAMESPACE, "meshed", 0, containers=[{"name": "app", "image": "a:1"}, beside])
    for name, change in (
        ("storefront", {"name": "rails", "env": env(FOO="2")}),
        ("tracker", {"name": "tracker", "image": "t:2"}),
    ):
        cluster.rolled_out("Deployment", NAMESPACE, name)
        patch = {"spec": {"template": {"spec": {"containers": [change]}}}}
        cluster.patch("Deployment", NAMESPACE, name, patch, style="strategic-merge")
        cluster.rolled_out("Deployment", NAMESPACE, name)
    eventually(lambda: "tracker" in api.post("/api/v1/reads/inventory.find", json={"text": "tracker"}).text)


@pytest.fixture
def say(api, cluster):
    if not cluster.exists("Namespace", None, NAMESPACE):  # Not for the module: a reset may come after that.
        build(cluster, api)

    async def reads(request):
        response = api.post(f"/api/v1/reads/{request.name}", json=request.args)
        if response.is_success:
            return ActionResult(request_id=request.id, data=response.json())
        return ActionResult(request_id=request.id, error=ReadError(kind="refused", message=response.text))

    async def say(*lines):
        text = " ".join(map(marked.unmarked, lines))
        inventory = Inventory(**api.post("/api/v1/reads/inventory.find", json={"text": text}).json())
        engine = EmbeddedEngine(
            marked.reader_of([lines[0], *(f">> {line}" for line in lines[1:])], inventory)
        )
        thread, kept = [], {}
        for post in map(marked.post_of, lines):
            decision = await decide(turn(post=post, thread=thread, **kept), engine, reads)
            thread = [*thread, post.model_copy(update={"answered": True})]
            kept = decision.model_dump(include={"dialog_stack", "pending_request"})
        return decision

    return say


def set_env(**variables):
    return "k8s.set_env", {"name": "storefront", "container": "rails", "variables": variables}


def set_config(name="store-config", /, **values):
    return "k8s.set_config", {"name": name, "values": values}


def plan_of(decision):
    assert all(write.args["namespace"] == NAMESPACE for write in decision.plan)
    return [(w.name, {k: v for k, v in w.args.items() if k != "namespace"}) for w in decision.plan]


def on_it(words):
    return f"[[k8s.set_env: {words} on {{t:storefront}}]]"


def pasted(words):
    return f"[[change: kubectl -n store {words}]]"


@pytest.mark.parametrize(
    ("ticket", "write"),
    [
        (on_it("set {f:DB_POOL} to {v:20}"), set_env(DB_POOL="20")),
        (on_it("set {f:db_pool} to {v:20}"), set_env(DB_POOL="20")),
        (on_it("set {f:LOG_LEVEL}={v:debug}"), set_env(LOG_LEVEL="debug")),
        (on_it("set {f:DRY_RUN} to {v:false}"), set_env(DRY_RUN="false")),
        (on_it("unset {f:FOO}"), set_env(FOO=None)),
        (on_it("set {f:DB_POOL} to {v:20} and {f:FOO} to {v:3}"), set_env(DB_POOL="20", FOO="3")),
        (
            "[[k8s.set_config: change {f:RATE_LIMIT} to {v:900} in {t:store-config}]]",
            set_config(RATE_LIMIT="900"),
        ),
        (pasted("set env deploy/storefront DB_POOL=20 FOO-"), set_env(DB_POOL="20", FOO=None)),
        (pasted("set env deploy/storefront -c rails 'NEW=a b=c'"), set_env(NEW="a b=c")),
        (pasted("set env deploy/storefront DRY_RUN=off"), set_env(DRY_RUN="off")),
        (pasted("set env deploy/storefront RATE_LIMIT=900"), set_env(RATE_LIMIT="900")),
        (pasted("""patch cm store-config -p '{"data":{"threads":"8"}}'"""), set_config(threads="8")),
        (
            pasted(
                """patch configmap/files --type=json -p='[{"op":"remove","path":"/data/poll_interval"}]'"""
            ),
            set_config("files", poll_interval=None),
        ),
        ("[[release.rollback: roll back {t:storefront}]]", ("k8s.undo_rollout", {"name": "storefront"})),
        (pasted("rollout undo deploy/storefront"), ("k8s.undo_rollout", {"name": "storefront"})),
        (
            pasted("rollout undo deploy/tracker"),
            ("release.rollback", {"name": "tracker", "container": "tracker"}),
        ),
        (
            pasted("rollout undo deploy/tracker --to-revision=1"),
            ("k8s.undo_rollout", {"name": "tracker", "revision": 1}),
        ),
    ],
)
async def test_exact_words_are_plain(ticket, write, say):
    decision = await say(ticket)

    assert (plan_of(decision), decision.review) == ([write], []), decision.reply


@pytest.mark.parametrize(
    ("ticket", "write", "doubt"),
    [
        (on_it("turn {f:log level} to {v:debug}"), set_env(LOG_LEVEL="debug"), "to mean `LOG_LEVEL`"),
        (on_it("enable {f:debug logging}"), set_env(LOG_LEVEL="debug"), "to mean `LOG_LEVEL`"),
        (on_it("set {f:FOO} to {v:http://a/b?c}={v:2}"), set_env(FOO="http://a/b?c=2"), "every word"),
        (on_it("{v:double} the {f:pool size}"), set_env(DB_POOL="20"), "to mean `DB_POOL`"),
        (on_it("raise {f:DB_POOL} by {+:5}"), set_env(DB_POOL="15"), "every word"),
        (on_it('set {f:FOO} to "{v:a} b, c"'), set_env(FOO="a b, c"), "every word"),
        (on_it("set {f:RATE_LIMIT} to {v:900}"), set_config(RATE_LIMIT="900"), "so I change it there"),
        (on_it("set {f:WORKERS} to {v:8}"), set_config(threads="8"), "so I change it there"),
        (on_it("turn {v:on} {f:maintenance mode}"), set_config(MAINTENANCE_MODE="True"), "to mean"),
        (
            "[[k8s.set_config: set {f:poll_interval} to {v:30} in the {t:tracker} ConfigMap]]",
            set_config("files", poll_interval="30"),
            "change it there",
        ),
        (
            "[[k8s.set_env: set {f:DB_POL} to {v:20} on the {c:rails} container of {t:storefront}]]",
            set_env(DB_POL="20"),
            "has no `DB_POL` yet",
        ),
        (
            "[[k8s.undo_rollout: undo the last config change on {t:storefront}]]",
            ("k8s.undo_rollout", {"name": "storefront"}),
            "env[FOO]",
        ),
    ],
)
async def test_what_is_matched_against_the_live_settings_is_only_likely(ticket, write, doubt, say):
    decision = await say(ticket)

    assert plan_of(decision) == [write], decision.reply
    assert doubt in " ".join(decision.review)


@pytest.mark.parametrize(
    ("ticket", "outcome", "said"),
    [
        (on_it("set {f:DB_USER} to {v:root}"), "escalated", "neither show nor set"),
        (on_it("set {f:gunicorn heap} to {v:8}"), "escalated", "I found no `gunicorn heap`"),
        (on_it("unset {f:BAR}"), "escalated", "I found no `BAR`"),
        (on_it("set {f:DB_POOL} to {v:1} and {f:WORKERS} to {v:2}"), "escalated", "different places"),
        ("[[k8s.set_env: set {f:logging} to {v:debug} on {t:tracker}]]", "escalated", "a whole file"),
        ("[[k8s.undo_rollout: revert the config change on {t:tracker}]]", "escalated", "changed only"),
        ("[[k8s.undo_rollout: revert the DB_POOL change on {t:storefront}]]", "escalated", "changed only"),
        (pasted("set env deploy/storefront --from=secret/db"), "escalated", "--from"),
        (pasted("set env deploy/storefront FOO=3 --dry-run=client"), "escalated", "--dry-run"),
        (pasted("set env deploy/storefront FOO=$HOME"), "escalated", "not a change"),
        (pasted("""patch cm files -p '{"immutable":true}'"""), "escalated", "not a change"),
        (on_it("add {v:example.com} to {f:FOO}"), "needs_info", "only a part"),
        (on_it("set {f:READ_TIMEOUT} to {v:30 seconds}"), "needs_info", "is `5` now"),
        (on_it("set {f:DB_POOL} to {v:the default}"), "needs_info", "What exactly"),
        (on_it("set {f:NEW_ONE} to {v:1}"), "needs_info", "Which container"),
        ("[[k8s.config: what is {f:DB_POOL} on {t:storefront}?]]", "answered", "`DB_POOL` is `10`"),
        ("[[k8s.config: what {f:log level} is {t:storefront} at?]]", "answered", "`LOG_LEVEL` is `info`"),
        ("[[k8s.config: is {f:NO_SUCH} set on {t:storefront}?]]", "answered", "does not set `NO_SUCH`"),
        ("[[k8s.config: what is the {f:QPS} of {t:storefront}?]]", "escalated", "I found no `QPS`"),
        ("[[k8s.config: how is {t:storefront} exposed?]]", "escalated", "cannot answer"),
        ("[[k8s.set_env: give {t:tracker} {v:1} {f:GPU}]]", "escalated", "I found no `GPU`"),
        ("[[k8s.undo_rollout: revert the configmap of {t:storefront}]]", "escalated", "no history"),
        ("[[k8s.set_env: set {f:LOG_LEVEL} to {v:debug} on {t:meshed}]]", "needs_info", "Which container"),
        (on_it("raise {f:DB_POOL} to {v:5}"), "needs_info", "is `10` now"),
        ("[[k8s.config: who uses {t:store-config}?]]", "answered", "is used by `storefront`"),
        (pasted("get cm store-config -o yaml"), "answered", "`600`"),
        (pasted("set env deploy/storefront --list"), "answered", "not shown"),
        ("[[k8s.config: what is {f:DB_USER} on {t:storefront}?]]", "escalated", "neither show nor set"),
        ("[[k8s.config: what {f:heap} does {t:storefront} have?]]", "escalated", "I found no `heap`"),
    ],
)
async def test_it_answers_asks_or_hands_over(ticket, outcome, said, say):
    decision = await say(ticket)

    assert (decision.outcome, decision.plan) == (outcome, []), decision.reply
    assert said in decision.reply


@pytest.mark.parametrize(
    ("lines", "write"),
    [
        (
            (on_it("set the {f:timeout} to {v:9}"), "[[answer: {f:WRITE_TIMEOUT}]]"),
            set_env(WRITE_TIMEOUT="9"),
        ),
        ((on_it("raise {f:DB_POOL}"), "[[answer: {v:25}]]"), set_env(DB_POOL="25")),
        ((on_it("set {f:DB_POOL} to {v:20s}"), "[[answer: {v:20s}]]"), set_env(DB_POOL="20s")),
        ((on_it("set {f:NEW_ONE} to {v:1}"), "[[answer: {c:rails}]]"), set_env(NEW_ONE="1")),
        ((on_it("set {f:DB_POOL} to {v:20}"), "[[correct: make that {v:30}]]"), set_env(DB_POOL="30")),
        (("[[k8s.set_env: unset {f:FOO}]]", "[[answer: {t:storefront}]]"), set_env(FOO=None)),
        (
            (
                "[[k8s.config: what is {f:DB_POOL} on {t:storefront}?]]",
                "[[k8s.set_env: set {f:DB_POOL} to {v:12}]]",
            ),
            set_env(DB_POOL="12"),
        ),
    ],
)
async def test_a_later_message_completes_or_corrects_it(lines, write, say):
    decision = await say(*lines)

    assert plan_of(decision) == [write], decision.reply


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.from_regex(
        r"[a-z0-9]{1,3}([-_./:,=@+*]{1,2}[A-Z0-9]{1,3}){1,3}|\$\([A-Z]{3}\)|\[redacted\]", fullmatch=True
    )
)
def test_a_value_is_taken_whole_and_as_typed(value):
    reading = marked.read(f"[[k8s.set_env: set {{f:SOME_NAME}} to {{v:{value}}} on {{t:admin}}]]")

    assert marked.plan(reading) in (
        None,
        [{"name": "admin", "namespace": "prod", "variables": {"SOME_NAME": value}}],
    )
