"""A pasted command is parsed, and whatever is not understood in it stops the plan."""

import pytest

from tests.brain.understanding.marked import plan, question, read

WEB = {"namespace": "prod", "name": "shop-web"}


@pytest.mark.parametrize("dash", ["--", "–", "—", "––", "−"])
def test_a_typographic_dash_is_a_dash(dash):
    assert plan(read(f"kubectl scale deploy/shop-web {dash}replicas=3 {dash}namespace prod")) == [
        {**WEB, "replicas": 3}
    ]
    assert (
        read(f"kubectl scale deploy/shop-web --replicas=3 -n prod {dash}dry-run=client").obstacle
        == "unsupported"
    )


@pytest.mark.parametrize(
    ("command", "args"),
    [
        ("kubectl -n prod rollout restart deployment shop-web", WEB),
        ("kubectl –n prod rollout restart deploy/shop-web", WEB),
        (
            "k set resources deploy/shop-web -n prod -c nginx --limits=memory=256Mi",
            {**WEB, "container": "nginx", "memory_limit": "256Mi"},
        ),
        (
            "kubectl set image deploy/shop-web rails=rails:4f8d2a1 -n prod",
            {**WEB, "container": "rails", "tag": "4f8d2a1"},
        ),
        (
            """kubectl patch cronjob invoices -n prod -p '{"spec":{"suspend":true}}'""",
            {**WEB, "name": "invoices"},
        ),
        ('DEL "report:daily total"', {"instance": "prod-cache", "keys": ["report:daily total"]}),
        ("redis-cli EXPIRE limit:acme 60", {"instance": "prod-cache", "key": "limit:acme", "seconds": 60}),
    ],
)
def test_a_command_is_plain(command, args):
    reading = read(command)
    assert (plan(reading), reading.review) == ([args], [])


@pytest.mark.parametrize(
    "command",
    [
        "kubectl rollout undo deploy/shop-web -n prod --to-revision=last",
        "kubectl rollout restart deploy/shop-web -n prod --context=eu-2",
        "kubectl rollout restart deploy/admin -n staging",
        "kubectl rollout restart deploy/shop-web -n prod -n staging",
        "kubectl rollout restart sts/shop-web -n prod",
        "kubectl scale deploy --all --replicas=0 -A",
        "kubectl scale deploy/admin --replicas=2 --current-replicas=3",
        "kubectl delete deploy/admin",
        "kubectl drain node-1 --force",
        "kubectl set image deploy/admin app=someone/fork:1.2",
        "kubectl set resources deploy/admin --limits=ephemeral-storage=1Gi",
        "kubectl rollout restart deploy/admin && kubectl delete ns prod",
        """kubectl patch deploy admin -p '{"spec":{"replicas":2,"paused":true}}'""",
        "helm rollback admin",
        "LREM features 0 dark_mode",
        "redis-cli -n 3 DEL limit:acme",
        "redis-cli --scan --pattern 'limit:*' | grep -v acme | xargs redis-cli del",
    ],
)
def test_a_command_that_would_do_something_else_plans_nothing(command):
    assert not plan(read(command))


def test_a_wildcard_in_a_del_is_not_plain():
    reading = read("DEL limit:*")
    assert (plan(reading), bool(reading.review)) == ([{"instance": "prod-cache", "pattern": "limit:*"}], True)


@pytest.mark.parametrize("scan", ["--pattern 'limit:*'", "--pattern='limit:*'"])
def test_a_scan_deletes_its_own_pattern(scan):
    assert plan(read(f"redis-cli --scan {scan} | xargs redis-cli del"))[0]["pattern"] == "limit:*"


@pytest.mark.parametrize("scan", ["", "limit:*", "-n 3", "--pattern 'limit:*' -n 3"])
def test_a_scan_that_is_not_understood_never_deletes_everything(scan):
    assert read(f"redis-cli --scan {scan} | xargs redis-cli del").obstacle == "unsupported"


def test_a_hash_sign_is_a_part_of_a_key():
    assert read("redis-cli DEL features#v2").tasks[0].args["keys"] == ["features#v2"]


def test_a_registry_is_not_changed_and_its_requester_is_told():
    assert "registry" in read("kubectl set image deploy/admin app=other.example/app:1.2").review[0]


def test_the_image_of_another_container_is_not_set_as_a_tag():
    assert "not `nginx`" in question(read("kubectl set image deploy/admin app=nginx:1.2")).question


@pytest.mark.parametrize("flag", ["-l 'tier in (a,b)'", "--field-selector status.phase=Failed"])
def test_a_filter_that_cannot_be_applied_leaves_the_question_unanswered(flag):
    assert read(f"kubectl get pods {flag}").obstacle == "unanswered"
