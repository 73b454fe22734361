"""Each guard, against a tagger that takes the ticket for a plain request."""

import pytest

from interlock_brain.understanding.guards import GUARDS
from tests.brain.understanding.marked import plan, read

STOPPED = [
    ("a_negation", "do not [[k8s.restart: restart {t:admin}]]"),
    ("a_negation", "no need to [[k8s.restart: restart {t:admin}]]"),
    ("a_negation", "anything but a [[k8s.restart: restart of {t:admin}]]"),
    ("another_time", "[[k8s.restart: restart {t:admin}]] later"),
    ("another_time", "[[k8s.suspend_job: suspend {t:invoices} in {p:prod}]] until payday"),
    ("another_time", "[[k8s.restart: restart {t:admin}]]\nWhen: Saturday 02:00"),
    ("another_setting", "[[k8s.scale: set {f:WORKERS} to {v:8} on {t:admin}]]"),
    ("another_setting", "[[k8s.scale: set DB_POOL to {v:8} on {t:admin}]]"),
    ("another_setting", "[[k8s.scale: raise the {f:connection pool} of {t:admin} to {v:15}]]"),
    ("another_setting", "[[k8s.set_resources: raise the {f:heap} of {t:admin} to {v:2g}]]"),
    ("another_setting", "[[redis.delete: remove {f:dark_mode} from {t:features}]]"),
    ("another_time", "[[k8s.restart: restart {s:jobs-*} in {p:prod} every night]]"),
    ("a_set", "[[k8s.set_quota: raise the {f:pod} quota of {s:all namespaces} to {v:80}]]"),
    ("a_set", "[[k8s.drain: drain one of {s:the nodes}]]"),
    ("a_set", "[[k8s.restart: restart half of {s:the deployments} in {p:prod}]]"),
    ("a_set", "[[k8s.restart: restart {t:jobs-*} in {p:prod}]]. Leave jobs-mail alone."),
    ("a_qualifier", "[[k8s.run_job: run {t:invoices} in {p:prod} {x:for customer 8812 only}]]"),
    ("a_qualifier", "[[k8s.run_job: do a dry run of {t:invoices} in {p:prod}]]"),
    ("a_qualifier", "[[redis.delete: delete {t:limit:*}]] except acme's"),
    ("a_qualifier", "[[k8s.run_job: run {t:invoices} in {p:prod}]] (dry run)"),
    ("a_qualifier", "[[k8s.run_job: run {t:invoices} in {p:prod}]]\n- [x] Dry run"),
    ("a_qualifier", "[[redis.delete: delete {t:limit:*}]]\nKeep: {o:limit:acme}"),
    ("a_qualifier", "[[k8s.scale: kubectl scale deploy/admin --replicas=3]]\n  --dry-run=client"),
    ("a_part_of_a_key", "[[redis.delete: drop the first item of {t:limit:acme}]]"),
    ("a_part_of_a_key", "[[redis.delete: remove {t:dark_mode} from {t:features}]]"),
    ("a_part_of_a_key", "[[redis.delete: take beta out of {t:features}]]"),
    ("a_part_of_a_key", "[[redis.delete: clear the mail jobs from the {t:sidekiq features set}]]"),
    ("a_part_of_a_key", "[[redis.delete: delete dark_mode in {t:features}]]"),
    ("a_stray_flag", "[[k8s.scale: kubectl scale deploy/admin --replicas=3]]\n-n staging"),
    ("an_argument_left_over", "[[k8s.restart: restart {t:admin}]] and make it {v:3}"),
]
DOUBTED = [
    ("another_environment", "staging is acting up. [[k8s.restart: restart {t:admin}]]"),
    ("another_environment", "Re: staging is stuck || [[k8s.restart: restart {t:admin}]]"),
    ("another_environment", "[[k8s.restart: restart {t:admin}]] @staging"),
    ("another_environment", "[[k8s.restart: restart {t:admin}]]\nEnvironment: QA"),
    ("a_word_left_over", "[[k8s.restart: restart {t:admin}]], reports"),
    ("a_word_left_over", "[[k8s.scale: Scale {t:admin} to {v:0}]] and you'll see who is on call"),
    ("a_word_left_over", "[[k8s.scale: scale {t:admin} to {v:6}]] (MAX_PROCESSES)"),
    ("a_word_left_over", "[[k8s.restart: Restart {t:admin}]]. I will raise this on the day."),
    ("a_word_left_over", "[[k8s.restart: {t:admin} restart?]]"),
    ("a_word_left_over", "[[k8s.restart: restart {t:admin}]]\n--\nonly after Dana agrees"),
    ("a_word_left_over", "[[k8s.scale: bump {t:admin} to {v:14}]]"),
    ("a_word_left_over", "[[k8s.set_image: bump {t:admin} to {v:14}]]"),
    ("a_word_left_over", "[[k8s.scale: kubectl scale deploy/admin --replicas=3 # after the freeze]]"),
    ("a_word_left_over", "[[k8s.set_resources: set {t:admin} {f:memory limit} to {v:1Gi}]] (nginx)"),
    ("a_word_left_over", "[[redis.delete: delete {t:features}]]\nField: dark_mode"),
    ("a_word_left_over", "[[k8s.restart: restart {t:admin}]] ❌"),
    ("a_word_left_over", "[[k8s.restart: restart {t:admin}]], not approved"),
    ("a_word_left_over", "[[k8s.restart: restart {t:admin}]], what could go wrong /s"),
    ("a_word_left_over", "# kubectl scale deploy/admin --replicas=8"),
    ("a_value_left_over", "[[k8s.restart: restart {t:admin} 3]]"),
    ("a_word_left_over", "[[k8s.restart: restart {t:admin} gently]]"),
    ("a_word_left_over", "[[k8s.restart: restart {t:admin}]] if it gets worse"),
    ("a_word_left_over", "[[k8s.restart: Restart {t:admin}]]. Never mind, it has recovered."),
    ("a_word_left_over", "[[k8s.restart: scale {t:admin}]]"),
    ("a_word_left_over", "[[k8s.scale: scale {t:admin} from {v:3} down to {o:2}]]"),
]


@pytest.mark.parametrize(("guard", "ticket"), STOPPED)
def test_a_guard_stops_the_plan_and_is_named(guard, ticket):
    reading = read(ticket, kind="request")
    assert (reading.tasks, reading.notes[-1]) == ([], f"guard {guard} fired")
    assert reading.obstacle
    assert reading.understood


@pytest.mark.parametrize(("guard", "ticket"), DOUBTED)
def test_a_guard_sends_the_plan_to_its_requester(guard, ticket):
    reading = read(ticket, kind="request")
    assert plan(reading)
    assert reading.review
    assert f"guard {guard} fired" in reading.notes


def test_every_guard_is_tested():
    assert {guard.__name__ for guard in GUARDS} <= {name for name, _ in STOPPED + DOUBTED}


@pytest.mark.parametrize(
    "ticket",
    [
        "[[k8s.restart: restart {t:admin}]]",
        "Hi team, [[k8s.scale: please scale {t:shop-web} in {p:prod} from {o:2} to {v:4} replicas]]. Thanks!",
        "[[k8s.set_resources: set the {f:cpu limit} of the {c:app} container of {t:admin} to {v:2}]]",
        "[[redis.delete: delete {t::1:rates} from {p:prod} redis]]",
        "Service: {t:reports}\n[[k8s.restart: Please restart it]]",
    ],
)
def test_a_request_that_both_readers_read_alike_is_plain(ticket):
    reading = read(ticket)
    assert plan(reading)
    assert reading.review == []
