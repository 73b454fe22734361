import pytest

from interlock_brain.halts import TurnClosed
from interlock_brain.reading import Gap, Memory, Relative, agent_for
from interlock_brain.tools import ACTIONS, tools_for
from interlock_contracts.actions.kubernetes import Container, Description, Log, Pod, Rollout, Row
from interlock_contracts.actions.releases import ReleaseHistory
from interlock_contracts.catalogue import WRITES
from interlock_contracts.messages import MAX_REPLY, ReadError
from tests.brain.turns import CART, INVENTORY, Reads, Told, follow_up, nodes, planned, run, task, turn

RESTART = task("k8s.restart")
WHICH = Gap(argument="namespace", question="In `shop` or `edge`?", choices=["shop", "edge"])
DOWN = ReadError(kind="unavailable", message="Cluster `main` does not answer.")


def remembered(decision):
    return Memory.model_validate(decision.pending_request)


def rollout(desired):
    return Rollout(kind="Deployment", **CART, desired=desired, updated=0, ready=0, complete=True, message="")


def described(*pods, **fields):
    row = Row(kind="Deployment", **CART, healthy=True, status="Ready")
    running = [Pod(name=pod, healthy=True, status="Running") for pod in pods]
    return Description(cluster="main", row=row, pods=running, **fields)


async def test_a_routine_write_takes_three_nodes_and_one_read():
    reads = Reads()
    decision = await run(Told(RESTART), results=reads)
    assert (decision.outcome, decision.reply, decision.subjects) == ("planned", "", ["shop/cart"])
    assert planned(decision) == [("k8s.restart", CART)]
    assert nodes(decision) == ["classifier", "gate", "k8s"]
    assert reads.asked == ["inventory.find"]
    assert decision.trace[-1].skills_called == ["k8s.restart"]
    assert "plan" in decision.trace[-1].output_fields


@pytest.mark.parametrize(("confidence", "outcome"), [(0.7, "planned"), (0.6999, "escalated")])
async def test_exactly_the_threshold_passes(confidence, outcome):
    decision = await run(Told(task("k8s.restart", confidence=confidence)))
    assert (decision.outcome, bool(decision.plan)) == (outcome, outcome == "planned")


async def test_a_compound_request_is_as_sure_as_its_least_sure_part():
    decision = await run(Told(RESTART, task("release.rollback", confidence=0.5)))
    assert (decision.reason, decision.confidence, decision.plan) == ("low_confidence", 0.5, [])
    assert "0.5" in decision.reply
    assert nodes(decision)[-1] == "escalate"


async def test_the_supervisor_keeps_the_order_across_specialists():
    decision = await run(Told(task("redis.delete", {"keys": ["a"]}), task("release.rollback"), RESTART))
    assert [write.name for write in decision.plan] == ["redis.delete", "release.rollback", "k8s.restart"]
    assert nodes(decision)[2:] == [
        "supervisor",
        "redis",
        "supervisor",
        "release",
        "supervisor",
        "k8s",
        "supervisor",
    ]


@pytest.mark.parametrize(("count", "outcome"), [(20, "planned"), (21, "escalated")])
async def test_a_plan_has_a_greatest_length(count, outcome):
    assert (await run(Told(*[RESTART] * count))).outcome == outcome


async def test_a_part_that_fails_stops_the_whole_plan():
    more = task("k8s.scale", relative=[Relative(argument="replicas", plus=1)])
    decision = await run(Told(RESTART, more))
    assert (decision.outcome, decision.plan) == ("escalated", [])


@pytest.mark.parametrize(
    "obstacle",
    ["out_of_scope", "language", "later", "conditional", "not_a_request", "unclear", "unsupported"],
)
async def test_an_obstacle_escalates_with_its_reason_and_no_plan(obstacle):
    decision = await run(Told(RESTART, obstacle=obstacle))
    assert (decision.outcome, decision.reason, decision.plan) == ("escalated", obstacle, [])


async def test_a_read_beside_an_obstacle_is_answered_for_the_person_who_takes_over():
    decision = await run(
        Told(task("k8s.describe"), obstacle="unclear"), results={"k8s.describe": described()}
    )
    assert decision.outcome == "escalated"
    assert "`cart` in `shop` is healthy" in decision.reply


async def test_an_alert_never_yields_a_write():
    decision = await run(Told(RESTART), turn(role="alert"))
    assert (decision.outcome, decision.plan) == ("escalated", [])


async def test_words_that_were_not_placed_ask_for_review():
    assert (await run(Told(RESTART, review=["ask Bo first"]))).review == ["ask Bo first"]


@pytest.mark.parametrize(
    ("live", "times", "plus", "new"), [(4, 1, 2, 6), (3, 0.5, 0, 2), (1, 0.5, 0, 1), (10, 1.1, 0, 11)]
)
async def test_a_relative_count_is_made_absolute_and_says_what_it_assumes(live, times, plus, new):
    scale = task("k8s.scale", relative=[Relative(argument="replicas", times=times, plus=plus)])
    (write,) = (await run(Told(scale), results={"k8s.rollout_status": rollout(live)})).plan
    assert (write.args["replicas"], write.assumes) == (new, {"replicas": live})


async def test_a_count_below_zero_is_asked_about():
    scale = task("k8s.scale", relative=[Relative(argument="replicas", plus=-5)])
    assert (await run(Told(scale), results={"k8s.rollout_status": rollout(2)})).outcome == "needs_info"


@pytest.mark.parametrize(
    ("live", "direction", "outcome"),
    [(6, 1, "needs_info"), (1, 1, "planned"), (2, 1, "planned"), (1, -1, "needs_info"), (6, -1, "planned")],
)
async def test_a_count_that_goes_the_other_way_than_was_said_is_asked_about(live, direction, outcome):
    scale = task("k8s.scale", CART | {"replicas": 2}, directions={"replicas": direction})
    assert (await run(Told(scale), results={"k8s.rollout_status": rollout(live)})).outcome == outcome


async def test_a_limit_that_is_reduced_upwards_is_asked_about():
    app = Container(name="cart", image="cart:1", limits={"memory": "3Gi"})
    told = Told(task("k8s.set_resources", CART | {"memory_limit": "30Gi"}, directions={"memory_limit": -1}))
    decision = await run(told, results={"k8s.describe": described(containers=[app])})
    assert "`3072Mi` now, so `30Gi` would raise it" in decision.reply


async def test_resources_are_counted_from_the_live_ones_in_any_unit():
    app = Container(name="cart", image="cart:1", limits={"memory": "1Gi", "cpu": "0.5"})
    amounts = [Relative(argument="memory_limit", times=2), Relative(argument="cpu_limit", plus=100)]
    told = Told(task("k8s.set_resources", relative=amounts))
    decision = await run(told, results={"k8s.describe": described(containers=[app])})
    assert planned(decision) == [
        ("k8s.set_resources", {**CART, "memory_limit": "2048Mi", "cpu_limit": "600m"})
    ]


@pytest.mark.parametrize(("back", "args"), [(1, [CART]), (2, [{**CART, "version": "1"}]), (3, [])])
async def test_releases_back_are_counted_in_the_history(back, args):
    history = ReleaseHistory(releases=[], earlier=["2", "1"], total=3)
    told = Told(task("release.rollback", relative=[Relative(argument="version", plus=-back)]))
    decision = await run(told, results={"release.history": history})
    assert [write.args for write in decision.plan] == args
    assert decision.outcome == ("planned" if args else "needs_info")


async def test_the_pod_of_a_workload_is_evicted_only_if_there_is_one():
    told = Told(task("k8s.delete_pod", {"namespace": "shop"}, pod_of="cart"))
    one = await run(told, results={"k8s.describe": described("cart-a")})
    assert planned(one) == [("k8s.delete_pod", {"namespace": "shop", "name": "cart-a"})]
    two = await run(told, results={"k8s.describe": described("cart-a", "cart-b")})
    assert (two.outcome, two.reply) == ("needs_info", "Which pod of `cart`: `cart-a` or `cart-b`?")


@pytest.fixture
async def asked():
    first = turn()
    told = Told(task("redis.delete", {"keys": ["a"]}), task("k8s.restart", gap=WHICH), review=["maybe"])
    return first, await run(told, first)


async def test_a_question_holds_back_the_whole_plan_and_stacks_its_agent(asked):
    _, decision = asked
    assert (decision.outcome, decision.reply, decision.plan) == ("needs_info", WHICH.question, [])
    assert decision.dialog_stack == ["k8s"]


async def test_an_answer_resumes_with_the_authors_and_the_doubts_of_the_request(asked):
    decision = await run(Told(RESTART, resumes=True), follow_up(*asked, "shop"))
    assert (decision.draws_on, decision.review) == ([asked[0].post.id], ["maybe"])
    assert (decision.dialog_stack, remembered(decision).question) == (["k8s"], None)


async def test_a_second_question_does_not_grow_the_stack(asked):
    decision = await run(Told(task("k8s.restart", gap=WHICH), resumes=True), follow_up(*asked, "that one"))
    assert decision.dialog_stack == ["k8s"]


async def test_a_new_topic_pops_the_stack_and_owes_nothing_to_the_old_one(asked):
    decision = await run(Told(RESTART), follow_up(*asked, "restart cart"))
    assert (decision.draws_on, decision.review) == ([], [])
    assert (decision.dialog_stack, remembered(decision).tasks) == (["k8s"], [RESTART])


async def test_a_remark_leaves_the_question_standing(asked):
    decision = await run(Told(remark=True), follow_up(*asked, "let me check"))
    assert (decision.outcome, decision.pending_request) == ("needs_info", asked[1].pending_request)


async def test_a_retraction_ends_the_dialog(asked):
    decision = await run(Told(retracts=True), follow_up(*asked, "never mind"))
    assert (decision.outcome, decision.retracts, decision.dialog_stack) == ("answered", True, [])


async def test_a_pending_request_that_cannot_be_read_is_forgotten():
    decision = await run(Told(RESTART), turn(dialog_stack=["k8s"], pending_request={"old": "form"}))
    assert (decision.outcome, decision.dialog_stack) == ("planned", ["k8s"])
    assert remembered(decision).tasks == [RESTART]


async def test_a_target_that_is_down_postpones_the_turn_and_is_named():
    decision = await run(Told(task("k8s.describe")), results={"k8s.describe": DOWN})
    assert (decision.outcome, decision.reply) == ("postponed", DOWN.message)


@pytest.mark.parametrize(
    ("down", "outcome"), [("unavailable_clusters", "postponed"), ("unavailable_instances", "needs_info")]
)
async def test_an_unknown_name_waits_only_for_the_kind_of_target_that_could_hold_it(down, outcome):
    told = Told(task("k8s.restart", {}, gap=Gap(argument="name", question="Which?")))
    decision = await run(told, results={"inventory.find": INVENTORY.model_copy(update={down: ["other"]})})
    assert decision.outcome == outcome


@pytest.mark.parametrize(
    ("down", "outcome"), [("unavailable_clusters", "postponed"), ("unavailable_instances", "escalated")]
)
async def test_nothing_is_out_of_scope_while_a_cluster_cannot_give_its_names(down, outcome):
    told = Told(obstacle="out_of_scope")
    decision = await run(told, results={"inventory.find": INVENTORY.model_copy(update={down: ["other"]})})
    assert decision.outcome == outcome


async def test_a_write_needs_review_while_a_cluster_that_may_hold_a_namesake_is_down():
    inventory = INVENTORY.model_copy(update={"unavailable_clusters": ["other"]})
    told = Told(task("k8s.restart", {**CART, "cluster": "main"}))
    (doubt,) = (await run(told, results={"inventory.find": inventory})).review
    assert "cannot reach `other`" in doubt


async def test_a_closed_turn_gets_no_decision():
    with pytest.raises(TurnClosed):
        await run(Told(RESTART), results={"inventory.find": ReadError(kind="closed", message="")})


async def test_a_bug_escalates_and_tells_nothing_of_its_message(capsys):
    secret = "hunter2"

    def broken(_):
        raise RuntimeError(f"amqp://brain:{secret}@broker")

    decision = await run(Told(RESTART), results={"inventory.find": broken})
    assert (decision.outcome, decision.reason) == ("escalated", "internal_error")
    logged = capsys.readouterr().out
    assert "RuntimeError" in logged
    assert secret not in decision.model_dump_json() + logged


async def test_a_reply_that_is_too_long_is_cut_and_says_so():
    log = Log(namespace="shop", pod="cart-a", container="cart", lines=["x" * 100] * 2000, total=2000)
    decision = await run(Told(task("k8s.logs")), results={"k8s.logs": log})
    assert len(decision.reply) <= MAX_REPLY
    assert decision.reply.startswith("This reply was too long")


@pytest.mark.parametrize("intent", ACTIONS)
def test_an_agent_has_its_own_reads_and_no_write_but_the_one_asked_for(intent):
    agent = agent_for(intent)
    actions = {tool.action for tool in tools_for(agent, intent) if "." in tool.action}
    assert actions & set(WRITES) == {intent} & set(WRITES)
    assert {action.partition(".")[0] for action in actions - {intent}} - {"tickets"} == {agent}
