"""A set becomes one write for each member, exactly, or it is a question or a person's."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from interlock_brain.halts import Escalation
from interlock_brain.packs import PACKS
from interlock_brain.packs.kubernetes.members import pick
from interlock_contracts.actions.candidates import Candidates
from interlock_contracts.catalogue import WRITES
from interlock_contracts.messages import TicketAction
from tests.brain.understanding.listed import OBJECTS, decided, workload, writes

BILLING = ["billing-api", "billing-celery-beat", "billing-celery-worker"]
JOBS = ["jobs-default", "jobs-mail"]


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("{s:all deployments} in {p:staging}", BILLING + JOBS),
        ("{s:everything} in {p:stg}", [*BILLING, *JOBS, "postgresql"]),
        ("{s:all of} {p:staging}", [*BILLING, *JOBS, "postgresql"]),
        ("{s:all staging statefulsets}", ["postgresql"]),
        ("{s:every deployment and statefulset} in staging", [*BILLING, *JOBS, "postgresql"]),
        ("{s:jobs-*} in {p:staging}", JOBS),
        ("{t:Jobs-*} in {p:staging}", JOBS),
        ("{s:all deployments starting with jobs-} in {p:staging}", JOBS),
        ("{s:all the sidekiq workers} in {p:staging}", JOBS),
        ("all the {t:sidekiq workers} in {p:staging}", JOBS),
        ("{s:all celery workers} in {p:staging}", ["billing-celery-worker"]),
        ("{s:all the celery and sidekiq deployments} in {p:staging}", BILLING[1:] + JOBS),
        ("{s:everything labelled tier=queue} in {p:staging}", JOBS),
        ("{s:everything that uses app-config} in {p:staging}", ["billing-api", "billing-celery-worker"]),
        ("{s:everything} in {p:staging} that uses the stripe-keys secret", ["billing-celery-worker"]),
        ("{s:all deployments} in {p:staging} except {o:jobs-mail}", [*BILLING, "jobs-default"]),
        ("{s:all deployments} in {p:staging} except {t:jobs-mail}", [*BILLING, "jobs-default"]),
        (
            "{s:all deployments} in {p:staging} but not jobs-mail, billing-api or postgres",
            BILLING[1:] + JOBS[:1],
        ),
        ("{s:all deployments} in {p:staging} {x:apart from billing-*}", JOBS),
        ("{s:everything except the statefulsets} in {p:staging}", BILLING + JOBS),
        ("{s:jobs-*} and {t:billing-api} in {p:staging}", ["billing-api", *JOBS]),
        ("{t:jobs-mail} and {s:all the sidekiqs} in {p:staging}", JOBS[::-1]),
        ("{s:everything} but {t:postgresql} in {p:staging}, it is busy", BILLING + JOBS),
        ("{s:everything} using {t:stripe-keys} in {p:staging}", ["billing-celery-worker"]),
        ("{s:all pods} of {t:jobs-mail} in {p:staging}", ["jobs-mail"]),
    ],
)
async def test_the_members_of_a_set(words, names):
    decision = await decided(f"[[k8s.restart: restart {words}]]")

    assert writes(decision) == [f"staging/{name}" for name in names]
    assert decision.review or len(names) == 1


@pytest.mark.parametrize(
    ("ticket", "expected"),
    [
        ("[[k8s.suspend_job: suspend {s:all CronJobs} in {p:prod}]]", ["prod/db-backup", "prod/invoices"]),
        (
            "[[k8s.resume_job: resume {s:the suspended crons} in {p:prod} and {p:staging}]]",
            ["prod/db-backup", "staging/db-backup"],
        ),
        ("[[k8s.cordon: cordon {s:all} but {o:node-2}]]", ["node-1", "node-10"]),
        ("[[k8s.drain: Except for node-1, drain {s:every node in the general pool}]]", ["node-2"]),
        ("[[k8s.delete_pod: kill {s:every pod} on {t:node-2}]]", ["prod/search-6d5f7c9b8-x2k4b"]),
        ("[[k8s.delete_job: delete {s:all failed jobs} in {p:prod}]]", ["prod/invoices-29100001"]),
        ("{t:search} is slow. [[k8s.restart: restart {s:web-*}]]", ["prod/web-blue", "prod/web-green"]),
        (
            "[[k8s.scale: {v:double} {s:jobs-*} in {p:prod}]]",
            [("prod/jobs-default", {"replicas": 4}), ("prod/jobs-mail", {"replicas": 6})],
        ),
        (
            "[[k8s.set_autoscaler: {f:min} {v:4} on {s:every hpa} in {p:prod}]]",
            [("prod/web-blue", {"min_replicas": 4})],
        ),
        (
            "[[k8s.set_resources: {c:istio-proxy} {f:memory limit} {v:512Mi} on {s:everything} in {p:prod}]]",
            [("prod/billing-api", {"container": "istio-proxy", "memory_limit": "512Mi"})],
        ),
        ("[[k8s.restart: kubectl rollout restart sts -n prod]]", ["prod/postgresql"]),
        ("[[k8s.cordon: kubectl cordon -l pool=general]]", ["node-1", "node-2"]),
        (
            "[[k8s.scale: kubectl scale deploy -n prod -l tier=queue,app!=jobs-mail --replicas=0]]",
            [("prod/jobs-default", {"replicas": 0})],
        ),
    ],
)
async def test_every_kind_of_write_takes_a_set_and_none_is_plain(ticket, expected):
    decision = await decided(ticket)

    assert writes(decision) == expected
    assert decision.review


@pytest.mark.parametrize(
    "ticket",
    [
        "[[k8s.restart: restart {s:all the Java services} in {p:prod}]]",
        "[[k8s.restart: restart {s:everything that talks to postgresql} in {p:prod}]]",
        "[[k8s.restart: restart {s:all deployments} in {p:prod}]] that were deployed today",
        "[[k8s.restart: restart {s:all deployments} in {p:prod} except {o:serch}]]",
        "[[k8s.restart: restart {s:all deployments} in {p:prod} except the important ones]]",
        "[[k8s.restart: restart {s:all deployments} in {p:prod}]]. Leave search alone.",
        "[[k8s.restart: restart {s:everything} except in {p:prod}]]",
        "[[k8s.restart: restart {s:all deployments that are not ready} in {p:prod}]]",
        "[[k8s.restart: restart {s:billing-*} in {p:prod}]]. Not the beat one though.",
        "[[k8s.restart: restart {s:jobs-*} in {p:prod} {s:every} night]]",
        "[[k8s.restart: restart {s:both billing deployments} in {p:prod}]]",
        "[[k8s.restart: restart {s:everything that uses redis} in {p:prod}]]",
        "[[k8s.restart: restart {s:all nodes}]]",
        "[[k8s.restart: restart {x:half of} {s:the deployments} in {p:prod}]]",
        "[[k8s.suspend_job: pause {s:all deployments} in {p:prod}]]",
        "[[k8s.run_job: rerun {s:each cronjob that failed} in {p:prod}]]",
        "[[k8s.drain: drain {s:all nodes} in {p:staging}]]",
        "[[k8s.scale: kubectl scale deploy --all --replicas=0]]",
        "[[k8s.restart: kubectl rollout restart deploy -n prod -l 'tier in (queue,web)']]",
        "[[k8s.delete_pod: kubectl get pods -n prod | grep search | xargs kubectl delete pod]]",
    ],
)
async def test_a_set_that_cannot_be_worked_out_exactly_goes_to_a_person(ticket):
    decision = await decided(ticket)

    assert (decision.outcome, decision.plan) == ("escalated", [])
    assert decision.reason in ("inexact_set", "unsupported", "unclear")


@pytest.mark.parametrize("label", [a.label for pack in PACKS for a in pack.actions if a.label in WRITES])
async def test_no_write_takes_a_set_for_one_target(label):
    decision = await decided(f"[[{label}: change {{s:all the sidekiqs}} in {{p:prod}} to {{v:4}}]]")

    assert decision.reason != "internal_error"
    assert [write.args.get("name") for write in decision.plan] in ([], JOBS)


async def test_an_empty_a_huge_and_a_partly_hidden_set_say_so():
    ticket = "[[k8s.restart: restart {s:shard-*} in {p:prod}]]"
    shards = [workload("prod", f"shard-{number}") for number in range(201)]
    hidden = {"inventory.list": Candidates(objects=shards[:2], cut=True)}

    assert "the set is empty" in (await decided(ticket)).reply
    assert "is a set of 201" in (await decided(ticket, objects=OBJECTS + shards)).reply
    assert (await decided(ticket, results=hidden)).reason == "inexact_set"
    assert len(writes(await decided(ticket, objects=OBJECTS + shards[:200]))) == 200


async def test_the_clusters_own_workloads_are_left_out_unless_named():
    objects = [each for each in OBJECTS if each.namespace != "staging"]

    everywhere = await decided("[[k8s.restart: restart {s:all deployments}]]", objects=objects)

    assert "kube-system/coredns" not in writes(everywhere) and "`coredns`" in " ".join(everywhere.review)
    assert writes(await decided("[[k8s.restart: restart {s:everything} in {p:kube-system}]]")) == [
        "kube-system/coredns"
    ]


async def test_a_set_stays_in_one_environment():
    ticket, staging = "[[k8s.restart: restart {s:jobs-*}]]", [f"staging/{name}" for name in JOBS]
    earlier = "[[k8s.suspend_job: suspend {t:invoices} in {p:staging}]]"

    assert "Which environment" in (await decided(ticket)).reply
    assert writes(await decided(ticket, "[[answer: {p:staging}]]")) == staging
    assert writes(await decided(earlier, ticket)) == staging
    assert writes(await decided(f"{earlier} and {ticket}"))[1:] == staging
    in_prod = "[[k8s.restart: restart {s:jobs-*} in {p:prod}]]"
    assert writes(await decided(in_prod, "[[same: same in {p:staging}]]")) == staging


async def test_each_member_has_the_sets_time():
    words = "{s:everything} in {p:prod} that uses app-config"

    decision = await decided(f"[[k8s.scale: scale {words} to {{v:0}}]] [[later: for two hours]]")

    assert len(decision.plan) == 2 and all(write.revert_at for write in decision.plan)


async def test_undo_that_takes_back_the_whole_set():
    ticket = "[[k8s.suspend_job: suspend {s:all CronJobs} in {p:prod}]]"
    done = [TicketAction(**write.model_dump(), status="succeeded") for write in (await decided(ticket)).plan]

    decision = await decided(ticket, "[[undo: undo that]]", actions=done)

    assert decision.undoes == [action.id for action in done]


@given(st.sets(st.text("abc-", min_size=1, max_size=5).map("x{}x".format), min_size=2), st.data())
def test_an_exception_takes_out_its_name_and_is_never_ignored(names, data):
    candidates = [workload("prod", name) for name in names]
    spared = data.draw(st.sampled_from(sorted(names)))

    try:
        left = {each.name for each in pick(f"everything except {spared}", ["Deployment"], candidates)}
    except Escalation:
        return
    assert left == names - {spared}
