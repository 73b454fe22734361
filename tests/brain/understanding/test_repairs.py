"""The repairs and a promotion, in words and as pasted commands."""

import pytest

from tests.brain.understanding.listed import decided, writes

GREEN = ("prod/web", {"selector": {"app": "web", "slot": "green"}})
CLAIMS = ["prod/data-postgresql-0", "prod/data-postgresql-1"]


def probe(name, **settings):
    return f"prod/{name}", settings


def quota(name, hard):
    return name, {"hard": hard}


def patch(target, body, more=""):
    return f"[[change: kubectl patch {target} -n prod {more}-p '{body}' ]]"


@pytest.mark.parametrize(
    ("ticket", "expected"),
    [
        (
            "[[k8s.set_probe: {t:search} {f:readiness path} should be {v:/actuator/health}]] not {o:/health}",
            [probe("search", probe="readiness", path="/actuator/health")],
        ),
        (
            "[[k8s.set_probe: {t:search} probe: {f:initialDelaySeconds} {v:0} and {f:period} {v:1 min}]]",
            [probe("search", probe="readiness", initial_delay_seconds=0, period_seconds=60)],
        ),
        (
            "[[k8s.set_probe: {v:double} the {f:liveness and readiness timeouts} of {t:web-blue}]]",
            [probe("web-blue", probe=name, timeout_seconds=4) for name in ("liveness", "readiness")],
        ),
        (
            "[[k8s.set_probe: {f:liveness check} on {t:billing-api} in {p:prod} to {v:5 failures}]]",
            [probe("billing-api", container="django", probe="liveness", failure_threshold=5)],
        ),
        ("[[k8s.set_selector: switch the {t:web} service to {v:slot=green}]]", [GREEN]),
        ("[[k8s.set_selector: switch {t:web} from {o:blue} to {v:green} pods]]", [GREEN]),
        ("[[k8s.set_selector: send {t:web} traffic to the {v:new Deployment}]]", [GREEN]),
        ("[[k8s.set_selector: point the {t:web} service at the green deployment in {p:prod}]]", [GREEN]),
        (
            "[[k8s.set_probe: {t:search} is slow on startup, set its {f:readiness delay} to {v:60}]]",
            [probe("search", probe="readiness", initial_delay_seconds=60)],
        ),
        (
            "[[k8s.set_image: promote {t:jobs-mail} to {p:prod}, same version as {p:staging}]]",
            [("prod/jobs-mail", {"tag": "2.0.0"})],
        ),
        (
            "[[k8s.set_image: promote {s:all the sidekiqs} from {o:staging} to {p:prod}]]",
            [(f"prod/{name}", {"tag": "2.0.0"}) for name in ("jobs-default", "jobs-mail")],
        ),
        ("[[k8s.set_selector: send the traffic to {t:web-green}]]", [GREEN]),
        (
            "[[k8s.set_selector: point the {t:search} Service at {t:search-v2}]]",
            [("prod/search", {"selector": {"app": "search-v2"}})],
        ),
        (
            "[[k8s.set_selector: set the {f:selector} of {t:web} to {v:app=search}]]",
            [("prod/web", {"selector": {"app": "search"}})],
        ),
        (
            "[[k8s.set_quota: give {t:staging} {v:96 GB} of {f:memory} and {v:100} {f:cores}]]",
            [quota("staging/team", {"limits.memory": "96Gi", "requests.cpu": "100"})],
        ),
        (
            "[[k8s.set_quota: {p:prod}: {f:memory requests} {o:16Gi} to {v:24Gi}, {f:limits} to {v:48Gi}]]",
            [quota("prod/compute", {"requests.memory": "24Gi", "limits.memory": "48Gi"})],
        ),
        (
            "[[k8s.set_quota: allow {+:10} more {f:jobs} in {p:prod}]]",
            [quota("prod/objects", {"count/jobs.batch": "15"})],
        ),
        (
            "[[k8s.set_quota: {v:double} {f:requests.cpu} on the {t:team} quota]]",
            [quota("staging/team", {"requests.cpu": "16"})],
        ),
        (
            "[[k8s.resize_volume: grow the {t:postgresql} {f:disk} in {p:prod} to {v:200Gi}]]",
            [(claim, {"size": "200Gi"}) for claim in CLAIMS],
        ),
        (
            "[[k8s.resize_volume: {+:50 GB} more on {t:data-postgresql-1}]]",
            [(CLAIMS[1], {"size": "150Gi"})],
        ),
        (
            "{t:the migration job} in {p:staging} is stuck, [[k8s.delete_job: kill it]]",
            ["staging/db-migrate-e3b0c44"],
        ),
        ("[[k8s.delete_job: kill the hung {t:invoices} job in {p:prod}]]", ["prod/invoices-29100045"]),
        ("[[k8s.clean_pods: delete {s:all evicted and failed pods} in {p:staging}]]", ["staging"]),
        ("[[k8s.clean_pods: sweep up the {s:dead pods}]]", ["staging"]),
        ("[[k8s.delete_pod: delete {s:every evicted pod} in {p:staging}]]", ["staging"]),
        (
            "[[k8s.set_image: promote {t:billing-api} from {o:staging} to {p:prod}]]",
            [("prod/billing-api", {"container": "django", "tag": "2.0.0"})],
        ),
        (
            "[[k8s.set_image: deploy {v:what's in staging} to {p:prod} for {t:jobs-mail}]]",
            [("prod/jobs-mail", {"tag": "2.0.0"})],
        ),
        (
            "[[k8s.set_image: promote {t:jobs-mail} {v:1.5.0} from {p:staging} to {p:prod}]]",
            [("prod/jobs-mail", {"tag": "1.5.0"})],
        ),
        ("[[change: kubectl set selector svc web -n prod app=web,slot=green]]", [GREEN]),
        (patch("svc web", '{"spec":{"selector":{"slot":"green"}}}'), [GREEN]),
        (patch("quota objects", '{"spec":{"hard":{"pods":80}}}'), [quota("prod/objects", {"pods": "80"})]),
        (
            patch("pvc/search-index", '{"spec":{"resources":{"requests":{"storage":"1Ti"}}}}'),
            [("prod/search-index", {"size": "1Ti"})],
        ),
        (
            patch(
                "deploy search",
                '[{"op":"replace","path":"/spec/template/spec/containers/0/readinessProbe/timeoutSeconds","value":5}]',
                "--type=json ",
            ),
            [probe("search", probe="readiness", timeout_seconds=5)],
        ),
        ("[[change: kubectl delete job db-migrate-e3b0c44 -n staging]]", ["staging/db-migrate-e3b0c44"]),
        ("[[change: kubectl delete pods --field-selector=status.phase=Failed -n staging]]", ["staging"]),
        (
            "[[change: kubectl get pods -n staging | grep Evicted"
            " | awk '{print $1}' | xargs kubectl delete pod -n staging]]",
            ["staging"],
        ),
    ],
)
async def test_a_repair_gets_the_catalogues_arguments(ticket, expected):
    assert writes(await decided(ticket)) == expected


@pytest.mark.parametrize(
    "ticket",
    [
        "[[k8s.set_probe: bump the {f:readiness probe timeout} on {t:search} in {p:prod} to {v:5s}]]",
        "[[k8s.set_quota: raise the {f:pod} quota in {p:prod} to {v:80}]]",
        "[[k8s.resize_volume: expand the pvc {t:search-index} to {v:200Gi}]]",
        "[[k8s.delete_job: delete the job {t:db-migrate-e3b0c44} in {p:staging}]]",
    ],
)
async def test_an_exact_repair_in_usual_words_is_plain(ticket):
    decision = await decided(ticket)

    assert writes(decision) and decision.review == []


@pytest.mark.parametrize(
    ("ticket", "answer", "expected"),
    [
        (
            "[[k8s.set_probe: set the {f:probe timeout} of {t:web-blue} to {v:5s}]]",
            "{v:liveness}",
            probe("web-blue", probe="liveness", timeout_seconds=5),
        ),
        (
            "[[k8s.set_quota: raise the {f:memory quota} of {p:prod} to {v:64Gi}]]",
            "{v:limits.memory}",
            quota("prod/compute", {"limits.memory": "64Gi"}),
        ),
        ("[[k8s.set_selector: send {t:web} to the {v:canary}]]", "{t:web-green}", GREEN),
        (
            "[[k8s.delete_job: delete {t:invoices-29100099}]]",
            "{t:invoices-29100001}",
            "prod/invoices-29100001",
        ),
        ("[[k8s.resize_volume: grow {t:search-index}]]", "{v:1Ti}", ("prod/search-index", {"size": "1Ti"})),
    ],
)
async def test_what_is_open_is_asked(ticket, answer, expected):
    assert (await decided(ticket)).outcome == "needs_info"
    assert writes(await decided(ticket, f"[[answer: {answer}]]")) == [expected]


@pytest.mark.parametrize(
    "ticket",
    [
        "[[k8s.set_probe: {v:remove} the {f:readiness probe} on {t:search}]]",
        "[[k8s.set_probe: {t:search} needs {v:3} {f:successes} on readiness]]",
        "[[k8s.set_probe: set the {f:liveness timeout} of {t:search} to {v:5s}]]",
        "[[k8s.set_probe: {t:search} {f:readiness} to {v:grpc} on {f:port} {v:9090}]]",
        "[[k8s.set_quota: raise the {f:GPU quota} in {p:staging} to {v:4}]]",
        "[[k8s.resize_volume: grow the {t:web-blue} disk to {v:1Ti}]]",
        "[[k8s.resize_volume: raise the {t:search-index} {f:IOPS} to {v:6000}]]",
        "[[k8s.delete_job: delete the {t:invoices} cronjob in {p:prod}]]",
        "[[k8s.clean_pods: purge {s:Completed and Error pods} in {p:staging}]]",
        "[[k8s.clean_pods: delete the {s:evicted jobs-mail pods} in {p:staging}]]",
        "[[k8s.clean_pods: delete {s:the evicted pods} in {p:staging} except those of {o:billing-api}]]",
        patch("svc web", '{"spec":{"selector":{"slot":"green"},"type":"NodePort"}}'),
        "[[change: kubectl delete job db-migrate-e3b0c44 -n staging --cascade=orphan]]",
        "[[change: kubectl delete pvc search-index -n prod]]",
        "[[change: kubectl delete pods --field-selector=status.phase=Succeeded -n staging]]",
    ],
)
async def test_what_is_more_or_less_than_the_repair_goes_to_a_person(ticket):
    decision = await decided(ticket)

    assert decision.outcome == "escalated"
    assert decision.reason in ("unsupported", "not_found", "inexact_set")
