"""A named environment binds names and keys, and a container is chosen or asked for."""

import pytest

from interlock_contracts.actions.inventory import Found, Inventory
from tests.brain.understanding.marked import plan, question, read


@pytest.mark.parametrize(
    ("ticket", "namespace", "name"),
    [
        ("[[k8s.restart: restart the {t:email service} in {p:production}]]", "prod", "emailservice"),
        ("[[k8s.restart: restart {t:emailservice} on {p:stg}]]", "staging", "emailservice"),
        ("[[k8s.restart: restart {t:checkout} in {p:prod}]]", "prod", "checkoutservice"),
        ("[[k8s.restart: restart the {t:staging web}]]", "staging", "shop-web"),
        ("[[k8s.restart: restart the {t:celery workers}]]", "prod", "reports"),
        ("[[k8s.restart: restart {t:shop-web}]], not {o:prod}", "staging", "shop-web"),
        ("[[k8s.restart: Restart]] || Environment: {p:live}\nService: {t:shop-web}", "prod", "shop-web"),
    ],
)
def test_a_name_is_looked_for_in_the_environment(ticket, namespace, name):
    assert plan(read(ticket)) == [{"namespace": namespace, "name": name}]


@pytest.mark.parametrize(
    ("ticket", "says"),
    [
        ("[[k8s.restart: restart {t:grafana} in {p:staging}]]", "no `grafana` in `staging`"),
        ("[[k8s.restart: restart {t:admin} in {p:staging}]]", "no `admin` in `staging`"),
        ("[[k8s.restart: restart {t:admin} in {p:dev}]]", "no environment or namespace `dev`"),
        ("[[k8s.restart: restart {t:shop-web}]]", "`prod` and `staging`"),
        ("[[k8s.restart: restart the {t:sidekiq workers} in {p:prod}]]", "`jobs-default` or `jobs-mail`"),
        ("[[redis.delete: delete {t::1:rates} in {p:staging}]]", "no `:1:rates` in `staging`"),
        ("[[redis.delete: flush {t:limit:*} on {p:stg}]]", "no `limit:*` in `stg`"),
        ("[[redis.delete: delete {t::1:rates} in {p:qa}]]", "no Redis in `qa`"),
        ("[[redis.delete: delete {t:user:41:profile}]]", "`prod-cache` or `staging-cache`"),
    ],
)
def test_a_namesake_from_elsewhere_is_never_taken(ticket, says):
    reading = read(ticket)
    assert plan(reading) is None
    assert says in question(reading).question


def test_an_environment_binds_a_key():
    reading = read("[[redis.delete: delete {t:user:41:profile} in {p:staging}]]")
    assert plan(reading) == [{"instance": "staging-cache", "keys": ["user:41:profile"]}]


def test_one_environment_binds_every_step_and_two_are_two_writes():
    both = read("[[k8s.restart: restart {t:jobs-mail} in {p:staging} and {p:prod}]]")
    assert [args["namespace"] for args in plan(both)] == ["staging", "prod"]
    steps = read(
        "[[k8s.restart: restart {t:jobs-mail} in {p:staging}]] and [[k8s.scale: scale {t:admin} to {v:2}]]"
    )
    assert "no `admin` in `staging`" in question(steps).question


def test_where_nothing_is_named_after_an_environment_only_prod_is_assumed():
    bare = Inventory(
        clusters=["main"], objects=[Found(cluster="main", kind="Deployment", namespace="a", name="web")]
    )
    assumed = read("[[k8s.restart: restart {t:web} in {p:prod}]]", bare)
    assert plan(assumed) == [{"namespace": "a", "name": "web"}]
    assert assumed.review
    assert plan(read("[[k8s.restart: restart {t:web} in {p:staging}]]", bare)) is None


def test_an_exact_name_with_a_rival_elsewhere_is_not_plain():
    reading = read("[[k8s.restart: restart {t:checkout}]]")
    assert (plan(reading), bool(reading.review)) == ([{"namespace": "demo", "name": "checkout"}], True)


@pytest.mark.parametrize(
    ("target", "container"),
    [
        ("the {c:istio-proxy} container of {t:emailservice} in {p:prod}", "istio-proxy"),
        ("the {c:sidecar} of {t:emailservice} in {p:prod}", "istio-proxy"),
        ("{t:admin}", "app"),
        ("{t:stack-grafana}", "grafana"),
        ("{t:emailservice} in {p:prod}", "server"),
    ],
)
def test_the_container_is_the_named_one_or_the_main_one(target, container):
    (args,) = plan(read(f"[[k8s.set_resources: set the {{f:memory limit}} of {target} to {{v:1Gi}}]]"))
    assert args["container"] == container


@pytest.mark.parametrize("target", ["{t:shop-web}", "the {c:envoy} container of {t:emailservice}"])
def test_a_container_that_is_unclear_or_absent_is_asked_for(target):
    reading = read(f"[[k8s.set_resources: give {target} in {{p:prod}} a {{f:memory limit}} of {{v:1Gi}}]]")
    assert question(reading).argument == "container"


@pytest.mark.parametrize(
    ("words", "args"),
    [
        ('"{t:report:daily total}"', {"keys": ["report:daily total"]}),
        ("the {t:profile of user 417}", {"keys": ["user:417:profile"]}),
        ("the {t:limit for acme}", {"keys": ["limit:acme"]}),
        ("all {t:limits}", {"pattern": "limit:*"}),
        ("the keys with prefix {t:cart:[eu]}:", {"pattern": r"cart:\[eu\]:*"}),
        ("the {t:limit for initech}", None),
        ("the {t:profile of user 4}", None),
    ],
)
def test_a_key_is_the_one_that_was_meant_and_no_neighbour_of_it(words, args):
    one = read(f"[[redis.delete: delete {words} from {{p:prod-cache}}]]")
    assert plan(one) == (args and [{"instance": "prod-cache", **args}])


@pytest.mark.parametrize(
    ("ticket", "pattern"),
    [("keys under {t:user:41}", "user:41:*"), ("keys starting with {t:limit:ac}", "limit:ac*")],
)
def test_a_prefix_ends_at_its_separator_and_is_confirmed(ticket, pattern):
    reading = read(f"[[redis.delete: delete {ticket} in {{p:prod}}]]")
    assert (plan(reading)[0]["pattern"], bool(reading.review)) == (pattern, True)


def test_a_key_is_no_prefix_for_a_word_elsewhere():
    assert read("[[redis.delete: delete {t:user:4}, it is under review]]").tasks[0].args["keys"] == ["user:4"]


def test_a_namespace_that_says_nothing_of_redis_is_not_passed_over():
    assert "`demo`" in read("[[redis.delete: delete {t:features} in {p:demo}]]").review[0]


def test_workloads_are_found_by_what_they_run():
    reading = read("[[k8s.restart: restart the {t:sidekiq workers} in {p:prod}]]")
    assert question(reading).choices == ["jobs-default", "jobs-mail"]


def test_a_mail_address_is_not_taken_for_a_key():
    assert question(read("[[redis.delete: log out {t:kim@shop.example} in {p:prod}]]")).argument == "key"


@pytest.mark.parametrize("place", ["in staging", "from staging-redis-2"])
def test_an_environment_binds_though_the_tagger_overlooked_it(place):
    assert question(read(f"[[redis.delete: delete {{t:limit:acme}} {place}]]")).argument == "instance"


def test_a_closer_name_from_elsewhere_does_not_hide_that_of_the_mentioned_environment():
    reading = read("Production is down! [[k8s.restart: restart {t:checkout}]]")
    assert question(reading).choices == ["checkout", "checkoutservice"]


def test_words_about_a_sidecar_never_choose_the_main_container():
    line = "[[k8s.set_resources: set the {f:memory limit} of the sidecar of {t:admin} to {v:256Mi}]]"
    assert question(read(line)).argument == "container"
