"""Steps keep their order, and only what is said twice is joined."""

import pytest

from tests.brain.understanding.marked import plan, question, read

CORDON, UNCORDON = "[[k8s.cordon: cordon {t:node-1}]]", "[[k8s.uncordon: uncordon {t:node-1}]]"
RESTART, DELETE = "[[k8s.restart: restart {t:admin}]]", "[[redis.delete: delete {t:features}]]"
SCALE = "[[k8s.scale: scale {t:reports} to {v:2}]]"


@pytest.mark.parametrize(
    ("ticket", "steps"),
    [
        (f"{CORDON}, {UNCORDON}, {CORDON}", "cordon uncordon cordon"),
        (f"{RESTART}, {DELETE}, then {RESTART}", "restart delete restart"),
        (f"{RESTART}, {SCALE}, but first {DELETE}", "delete restart scale"),
        (f"{RESTART}, {SCALE}, but before that {DELETE}", "restart delete scale"),
        (f"{SCALE} first so that it can cope, then {DELETE}", "scale delete"),
        (f"{RESTART} after you {DELETE}", "delete restart"),
        (f"{RESTART} || it is stuck, so {RESTART}", "restart"),
    ],
)
def test_steps_come_in_the_order_that_is_asked_for(ticket, steps):
    assert [task.intent.partition(".")[2] for task in read(ticket).tasks] == steps.split()


def test_a_plan_in_another_order_than_its_words_is_not_plain():
    assert "another order" in read(f"{RESTART}. {DELETE} first").review[0]


def test_one_name_in_two_places_is_two_steps():
    ticket = "[[k8s.scale: add {+:2} replicas to {p:prod}/{t:shop-web} and {p:staging}/{t:shop-web}]]"
    assert [args["namespace"] for args in plan(read(ticket))] == ["prod", "staging"]


def test_two_values_are_two_steps_only_after_a_then():
    first, second = (f"[[k8s.scale: scale {{t:admin}} to {{v:{count}}}]]" for count in (0, 3))
    assert [args["replicas"] for args in plan(read(f"{first}, then {second}"))] == [0, 3]
    assert "both `0` and `3`" in question(read(f"{first}. {second}")).question


@pytest.mark.parametrize(
    "ticket",
    [
        f"{RESTART} and [[k8s.restart: restart {{t:billing}}]]",
        f"{RESTART} and [[k8s.scale: scale {{t:billing}} to {{v:3}}]]",
        "kubectl rollout restart deploy/admin\nkubectl rollout restart deploy/billing",
    ],
)
def test_a_step_on_an_unknown_target_is_asked_about_and_not_dropped(ticket):
    assert "`billing`" in question(read(ticket)).question


def test_a_change_beside_a_question_is_not_lost_in_the_answer():
    ticket = "[[k8s.logs: show the logs of {t:admin}]] and [[change: dump the database]]"
    assert read(ticket, kind="question").obstacle == "unsupported"


@pytest.mark.parametrize(("word", "name"), [("latter", "reports"), ("former", "admin")])
def test_the_latter_is_the_last_one_named(word, name):
    reading = read(f"{{t:admin}} times out on reports. [[k8s.restart: restart the {word}]]")
    assert [args["name"] for args in plan(reading)] == [name]


def test_the_job_may_be_named_only_in_its_lock():
    reading = read("[[redis.delete: clear {t:lock:invoices} in {p:prod}]] and [[k8s.run_job: rerun the job]]")
    assert reading.tasks[-1].args == {"namespace": "prod", "name": "invoices"}


def test_what_is_to_be_kept_is_no_step():
    reading = read("[[k8s.scale: Keep the {v:3} replicas]], but [[k8s.restart: restart {t:admin}]]")
    assert [task.intent for task in reading.tasks] == ["k8s.restart"]


def test_a_command_that_is_commented_out_is_no_step():
    script = "# kubectl cordon node-1\n[[k8s.scale: kubectl scale deploy/reports --replicas=3]]"
    reading = read(script)
    assert [args["name"] for args in plan(reading)] == ["reports"]


def test_a_value_that_could_not_be_used_is_not_covered_by_the_next():
    form = "{t:reports}\n[[k8s.set_autoscaler: {v:5}]]\nand [[k8s.set_autoscaler: {f:max} {v:15}]]"
    assert plan(read(form)) is None


def test_a_fields_label_belongs_to_its_value():
    form = "{t:reports}\n{f:min}: [[k8s.set_autoscaler: {v:5}]]\n[[k8s.set_autoscaler: {f:max} {v:15}]]"
    (args,) = plan(read(form))
    assert (args["min_replicas"], args["max_replicas"]) == (5, 15)
