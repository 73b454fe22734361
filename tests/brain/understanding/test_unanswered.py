"""A read that would not answer its question does not close the ticket, whatever the tagger marked."""

import pytest

from tests.brain.understanding.marked import read

PODS = "[[k8s.list: list the {f:pods} in {p:staging}]]"


@pytest.mark.parametrize(
    "ticket",
    [
        "[[k8s.list: which {f:pods} run as root in {p:prod}]]?",
        "[[k8s.list: which {f:services} are over-provisioned]]?",
        "[[k8s.list: which {f:deployments} have no {f:resource limits}]]?",
        "[[capacity: do you have this coat in size {v:12}]]?",
        "[[k8s.certificates: when does {t:my parking permit} expire]]?",
        "[[survey: is {t:postgres} healthy in {p:prod}]]?",
        "[[k8s.cluster_info: what {f:version} of {t:postgres} are we on]]?",
        "[[release.current: what version of python does {t:admin} run]]?",
        f"{PODS}. Also I need the database's password.",
    ],
)
def test_words_that_the_read_does_not_use_go_to_a_person(ticket):
    assert read(ticket).obstacle


@pytest.mark.parametrize(
    "ticket",
    [
        "[[k8s.list: what {f:deployments} do we have in {p:prod} at the moment]]?",
        "[[k8s.list: which {f:pods} are stuck in CrashLoopBackOff]]?",
        "[[survey: is the {t:cluster} healthy]]?",
        "[[release.current: what version of the app does {t:admin} run]]?",
        "[[release.current: what version of celery does {t:reports} run]]?",
        f"{PODS}. I need it for the audit.",
    ],
)
def test_idle_words_do_not(ticket):
    reading = read(ticket)
    assert reading.tasks
    assert not reading.obstacle
