"""Each value goes to the argument that its type and its neighbours say."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from interlock_brain.understanding import amounts
from tests.brain.understanding.marked import plan, question, read


def values(label, words):
    (task,) = read(f"[[{label}: {{t:reports}} {words}]]").tasks
    assert not task.gap, task.gap
    relative = {r.argument: (r.times, r.plus) for r in task.relative}
    return {name: value for name, value in task.args.items() if name not in ("name", "namespace")} | relative


@pytest.mark.parametrize(
    ("words", "replicas"),
    [
        ("to {v:6}", 6),
        ("to {v:twenty five}", 25),
        ("from {v:4} to {v:6}", 6),
        ("{v:off}", 0),
        ("to {v:half a dozen}", 6),
        ("{+:two} more", (1, 2)),
        ("{v:2} more", (1, 2)),
        ("down by {v:1}", (1, -1)),
        ("down by {+:3}", (1, -3)),
        ("is down, bump it by {+:3}", (1, 3)),
        ("with {v:one} pod fewer", (1, -1)),
        ("more (so {+:3})", 3),
        ("remove all but {-:one}", 1),
        ("up by {+:50%}", (1.5, 0)),
        ("{v:double}", (2, 0)),
        ("add {+:2}, to {v:6}", 6),
    ],
)
def test_a_count(words, replicas):
    assert values("k8s.scale", words) == {"replicas": replicas}


@pytest.mark.parametrize(
    ("words", "args"),
    [
        ("{f:memory limit} {v:2 GB}", {"memory_limit": "2Gi"}),
        ("{f:cpu request} {v:half a core}", {"cpu_request": "0.5"}),
        ("{f:memory request} and {f:limit} {v:1Gi}", {"memory_request": "1Gi", "memory_limit": "1Gi"}),
        ("{f:limits} {v:1Gi} and {v:500m}", {"memory_limit": "1Gi", "cpu_limit": "500m"}),
        ("{f:limit} {v:2Gi} and a {v:250m} {f:request}", {"memory_limit": "2Gi", "cpu_request": "250m"}),
        ("{f:cpu request} {v:1} and {f:limit} {v:2}", {"cpu_request": "1", "cpu_limit": "2"}),
        ("{v:remove} the {f:cpu limit}", {"cpu_limit": "none"}),
        ("{f:memory limit} up by {+:1Gi}", {"memory_limit": (1, 1024)}),
    ],
)
def test_resources(words, args):
    assert values("k8s.set_resources", words) == args


@pytest.mark.parametrize(
    "words",
    ["{f:min} {v:3} {f:max} {v:9}", "{v:9} {f:max}, {v:3} {f:min}", "between {v:3} and {v:9}", "{v:3-9}"],
)
def test_bounds(words):
    assert values("k8s.set_autoscaler", words) == {"min_replicas": 3, "max_replicas": 9}


@pytest.mark.parametrize(
    ("words", "args"),
    [
        ("", {}),
        ("to the {v:previous} one", {}),
        ("to {v:v2.1.0}", {"version": "2.1.0"}),
        ("to {v:4f8d2a1}", {"version": "4f8d2a1"}),
        ("{-:two} releases", {"version": (1, -2)}),
        ("back out {v:2.1.0}", {}),
        ("back out to {v:2.1.0}", {"version": "2.1.0"}),
    ],
)
def test_a_release(words, args):
    assert values("release.rollback", words) == args


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90", 90), ("30m", 1800), ("an hour and a half", 5400), ("1h30m", 5400), ("2 days", 172800)],
)
def test_a_duration(text, seconds):
    assert amounts.duration(text).value == seconds


def test_a_forms_target_version_is_the_new_one():
    form = "[[release.rollback: Roll back {t:reports}]]\nBad version: {o:2.2.0}\nTarget version: {o:2.1.0}"
    assert plan(read(form))[0]["version"] == "2.1.0"


def test_half_an_hour_is_not_half_of_what_is_left():
    (task,) = read("[[redis.expire: put a {v:half-hour} TTL on {t:features}]]").tasks
    assert (task.args["seconds"], task.relative) == (1800, [])


@pytest.mark.parametrize(
    ("words", "directions"),
    [("up to {v:2}", {"replicas": 1}), ("down to {v:2}", {"replicas": -1}), ("to {v:2}", {})],
)
def test_the_way_that_a_value_is_said_to_go_is_kept(words, directions):
    assert read(f"[[k8s.scale: scale {{t:reports}} {words}]]").tasks[0].directions == directions


@pytest.mark.parametrize(
    "ticket",
    [
        "[[k8s.scale: scale {t:admin} and {t:reports} to {v:7} and {v:3} respectively]]",
        "[[k8s.scale: Please apply]]:\n| {t:admin} | {v:7} |\n| {t:reports} | {v:3} |",
    ],
)
def test_each_target_gets_its_own_value(ticket):
    assert [(args["name"], args["replicas"]) for args in plan(read(ticket))] == [("admin", 7), ("reports", 3)]


@pytest.mark.parametrize(
    ("label", "words"),
    [
        ("k8s.scale", "up"),
        ("k8s.scale", "to {v:2Gi}"),
        ("k8s.scale", "to the agreed one"),
        ("k8s.scale", "needs {+:a} lot more"),
        ("k8s.set_image", "to the new {v:one}"),
        ("k8s.scale", "to {v:-1}"),
        ("k8s.scale", "to {v:2.5}"),
        ("k8s.scale", "to {v:4} or {v:6}"),
        ("k8s.set_resources", "{f:memory limit} {v:512}"),
        ("k8s.set_resources", "{f:memory limit} {v:500m}"),
        ("k8s.set_resources", "{f:cpu limit} {v:500}"),
        ("k8s.set_autoscaler", "to {v:5}"),
        ("release.rollback", "to {v:Tuesday}"),
    ],
)
def test_a_value_that_is_missing_or_fits_nothing_is_asked_for(label, words):
    assert question(read(f"[[{label}: {{t:reports}} {words}]]")).argument != "name"


def test_each_target_keeps_its_own_value():
    reading = read("[[k8s.scale: scale {t:admin} to {v:3} and {t:reports} to {v:5}]]")
    assert [(args["name"], args["replicas"]) for args in plan(reading)] == [("admin", 3), ("reports", 5)]


@settings(derandomize=True, deadline=None, database=None)
@given(st.text("0123456789.,-+ xGimh%aeflsy٣²", max_size=20))
def test_any_text_is_a_value_or_none(text):
    for parse in (amounts.count, amounts.memory, amounts.cpu, amounts.duration, amounts.tag, amounts.version):
        assert isinstance(parse(text), amounts.Amount | None)


@pytest.mark.parametrize(
    ("words", "version", "steps"),
    [
        ("to version {v:7}", "7", []),
        ("to {v:3}", "3", []),
        ("{-:2} releases", None, [-2]),
        ("{v:2} releases", None, [-2]),
    ],
)
def test_a_number_is_a_release_unless_it_counts_them(words, version, steps):
    (task,) = read(f"[[release.rollback: roll back {{t:admin}} {words}]]").tasks
    assert (task.args.get("version"), [step.plus for step in task.relative]) == (version, steps)


@pytest.mark.parametrize("asked", ["{f:max heap}", "{f:memory usage}", "{f:request rate}", "DB_POOL"])
def test_a_description_does_not_answer_what_only_sounds_like_a_field(asked):
    assert read(f"[[k8s.describe: what is the {asked} of {{t:admin}}?]]").obstacle == "unanswered"


def test_a_list_of_pods_does_not_meet_a_request_for_access():
    assert read("[[k8s.list: give me exec access to {f:pods} in {p:prod}]]").obstacle == "unsupported"
    assert read("[[k8s.logs: show the access logs of {t:admin}]]").obstacle is None


@pytest.mark.parametrize(
    ("ticket", "intent"),
    [
        ("[[release.current: what did {t:admin} run before?]]", "release.history"),
        ("[[release.current: why is {t:admin} not running?]]", "diagnose"),
        ("[[survey: is admin broken?]]", "diagnose"),
        ("[[survey: what is running in {p:demo}?]]", "k8s.list"),
    ],
)
def test_a_question_gets_the_read_that_can_answer_it(ticket, intent):
    assert [task.intent for task in read(ticket).tasks] == [intent]


def test_a_time_with_no_unit_is_confirmed():
    assert "`30`" in read("[[redis.expire: expire {t:features} in {v:30}]]").review[0]


def test_bounds_in_the_wrong_order_get_a_question():
    reading = read("[[k8s.set_autoscaler: set {t:admin} to {f:min} {v:12} {f:max} {v:6}]]")
    assert "over a maximum" in reading.tasks[0].gap.question


def test_a_sidecar_that_is_named_in_the_reason_is_not_the_main_container():
    ticket = "the istio sidecar of {p:prod} {t:emailservice} is full, [[k8s.set_resources: try {v:1Gi}]]"
    assert plan(read(ticket))[0]["container"] == "istio-proxy"


def test_bounds_for_a_workload_with_no_autoscaler_are_not_plain():
    reading = read("[[k8s.set_autoscaler: set the {f:max} on {t:admin} to {v:16}]]")
    assert reading.review == ["I see no autoscaler for `admin`."]
