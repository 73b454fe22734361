"""Which read a question about a cluster gets, and that one which no read answers goes to a person."""

import pytest

from interlock_contracts.actions.inventory import Environment, Found, Place
from tests.brain.understanding.marked import COMPANY, plan, read

_IN_PROD = {"cluster": "main", "namespace": "prod", "environments": ["production"], "containers": ["app"]}
WORLD = COMPANY.model_copy(
    update={
        "kinds": ["ScaledObject", "Order", "Certificate"],
        "objects": [
            *COMPANY.objects,
            Found(kind="Rollout", name="bff", **_IN_PROD),
            Found(kind="Deployment", name="bff", template_of="bff", **_IN_PROD),
            Found(kind="Rollout", name="blue", **_IN_PROD),
            Found(kind="Deployment", name="basket", template_of="blue", **_IN_PROD),
            Found(kind="Deployment", name="checkin", **_IN_PROD),
        ],
        "environments": [
            *COMPANY.environments,
            Environment(name="tools", places=[Place(cluster="main", namespace=n) for n in ("a", "b")]),
        ],
    }
)
PODS, PROD = {"kind": "Pod"}, {"namespace": "prod"}
SIDES, ADMIN = {"left": "staging", "right": "production"}, {"namespace": "prod", "name": "admin"}


def reads(line):
    reading = read(line, WORLD)
    assert not reading.obstacle, reading.understood
    assert not any(task.gap for task in reading.tasks)
    return [task.args for task in reading.tasks]


@pytest.mark.parametrize(
    ("line", "args"),
    [
        (
            "[[k8s.list: how many {f:pods} {x:with app=admin} in {p:prod}]]",
            PODS | PROD | {"labels": "app=admin"},
        ),
        ("[[k8s.list: count pods labelled env={p:prod}]]", PODS | {"labels": "env=prod"}),
        ("[[k8s.list: pods {x:with x.io/Team = Shop}]]", PODS | {"labels": "x.io/Team=Shop"}),
        (
            "[[k8s.list: how many pods are pending in {p:tools}]]",
            PODS | {"environment": "tools", "status": "Pending"},
        ),
        ("[[k8s.list: {f:PVCs} {x:not bound}]]", {"kind": "PersistentVolumeClaim", "status": "!Bound"}),
        ("[[k8s.list: {x:completed} {f:jobs}]]", {"kind": "Job", "status": "Complete"}),
        ("[[k8s.list: pods that are pending or failing]]", PODS),
        ("[[k8s.list: {f:pods} {x:on node-1}]]", PODS | {"node": "node-1"}),
        ("[[k8s.list: list the {f:scaled objects} in {p:prod}]]", PROD | {"kind": "ScaledObject"}),
        ("[[k8s.list: list the {f:pods} in order]]", PODS),
        ("[[k8s.describe: describe scaledobject {t:admin} in {p:prod}]]", ADMIN | {"kind": "ScaledObject"}),
        ("[[k8s.list: kubectl get so -l team=a -n prod]]", PROD | {"kind": "so", "labels": "team=a"}),
        ("[[k8s.list: k get nodes]] pls, my laptop is broken", {"kind": "Node"}),
        ("[[k8s.list: which {f:namespace} has {t:shop web}]]", {"text": "shop-web", "by": "name"}),
        (
            "[[search: who uses the {v:latest} {f:tag} in {p:prod}]]",
            {"environment": "production", "text": "latest", "by": "tag"},
        ),
        ("[[search: what runs istio/{v:proxyv2}:1.19?]]", {"text": "istio/proxyv2:1.19", "by": "image"}),
        ("[[release.show: who is still on {v:4.2.1}]]", {"text": "4.2.1", "by": "tag"}),
        ("[[compare: does {p:stg} match {p:prod}]]", SIDES),
        (
            "[[compare: is the {t:email service} the same in {p:staging} and {p:live}]]",
            SIDES | {"name": "emailservice"},
        ),
        ("[[capacity: room for {+:twenty} more {t:admin} pods?]]", ADMIN | {"more": 20}),
        ("[[capacity: can {t:admin} go from {o:2} to {v:30}]]", ADMIN | {"replicas": 30}),
        ("[[capacity: will {v:20} more {t:pods} fit in {p:prod}]]", PROD | {"more": 20}),
        (
            "[[k8s.certificates: when does https://WWW.acme.example/login expire]]",
            {"name": "www.acme.example"},
        ),
        ("[[k8s.certificates: certs expiring {x:in the next two weeks}]]", {"days": 14}),
        ("[[k8s.describe: how {f:high} can the autoscaler take {t:admin}]]", ADMIN | {"kind": "Deployment"}),
        (
            "[[diagnose: look into the {t:check-in service}]]",
            PROD | {"name": "checkin", "kind": "Deployment"},
        ),
        ("admin timed out. [[diagnose: what blocks the {t:rollout}]]", ADMIN | {"kind": "Deployment"}),
        ("reports is fine but admin isn't. [[diagnose: why?]]", ADMIN | {"kind": "Deployment"}),
        ("[[k8s.config: what is {f:minAvailable} for {t:admin}]]", ADMIN | {"kind": "Deployment"}),
        ("[[k8s.list: kubectl get pods -l app!=admin]]", PODS | {"labels": "app!=admin"}),
        ("[[search: which deployments use the latest tag]]", {"text": "latest", "by": "tag"}),
        ("[[k8s.list: which deployments use the nginx image]]", {"text": "nginx", "by": "image"}),
        ("[[k8s.list: which image does each deployment run]]", {"kind": "Deployment"}),
        ("[[k8s.list: count pods labelled app: web]]", PODS | {"labels": "app=web"}),
        ("[[k8s.certificates: is the acme cert ok]]", {"name": "acme"}),
        ("[[k8s.cluster_info: what {f:version} is each app in {p:prod} on]]", PROD | {"kind": "Deployment"}),
        ("[[diagnose: why is {t:bff} down]]", PROD | {"name": "bff", "kind": "Rollout"}),
    ],
)
def test_a_question_gets_the_read_that_answers_it(line, args):
    assert reads(line) == [args]


@pytest.mark.parametrize(
    "line",
    [
        "[[k8s.list: {f:pods} {x:that restarted more than 5 times}]]",
        "[[k8s.list: how many {x:spot} {f:nodes}]]",
        "[[k8s.list: pods with app=a or app=b]]",
        "[[k8s.list: pods without the label app=a]]",
        "[[k8s.list: list the {f:KafkaTopics} in {p:prod}]]",
        "[[k8s.describe: {f:lag} of the ScaledObject {t:admin}]]",
        "[[k8s.cluster_info: which {f:region} is the cluster in]]",
        "[[search: which deployments are not on {v:4.2.1}]]",
        "[[search: what talks to {v:postgres}]]",
        "[[search: what has the {f:variable} {v:MODE=fast}]]",
        "[[compare: is {t:shop-web} configured alike in {p:staging} and {p:prod}]]",
        "[[compare: how far behind is {p:staging}]]",
        "[[compare: does {p:mars} match {p:prod}]]",
        "[[capacity: if we lose {t:node-1} does it all fit]]",
        "[[capacity: room for {+:5} more pods of 16Gi]]",
        "[[k8s.certificates: any expiring {x:during the freeze}]]",
    ],
)
def test_what_no_read_answers_goes_to_a_person(line):
    assert read(line, WORLD).obstacle == "unanswered"


def test_two_counts_and_two_namesakes_each_get_an_answer():
    assert (
        len(reads("[[k8s.list: how many pods are there]], and [[k8s.list: how many pods are evicted]]")) == 2
    )
    each = reads("There are two {t:shop-web}. [[k8s.rollout_status: how far has each got]]")
    assert [args["namespace"] for args in each] == ["prod", "staging"]


def test_the_deployment_behind_a_rollout_stands_for_the_rollout():
    assert plan(read("[[k8s.restart: kubectl argo rollouts restart bff -n prod]]", WORLD)) == [
        PROD | {"name": "bff", "kind": "Rollout"}
    ]
    assert plan(read("[[k8s.restart: restart the argo rollout {t:bff}]]", WORLD)) == [PROD | {"name": "bff"}]
    loose = read("[[k8s.scale: scale {t:basket} to {v:3}]]", WORLD)
    assert plan(loose) == [PROD | {"name": "blue", "replicas": 3}]
    assert loose.review
