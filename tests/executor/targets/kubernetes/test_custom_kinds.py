"""Custom kinds, certificates and Argo Rollouts. No controller runs: the tests write their status."""

from datetime import UTC, datetime, timedelta

import pytest
from pydantic import ValidationError

from interlock_contracts.actions.kubernetes import Describe
from interlock_executor.domain.errors import NotFound, Refused
from interlock_executor.targets.kubernetes.errors import Forbidden
from interlock_executor.targets.kubernetes.settings import ClusterSettings
from tests.install.tools import rbac
from tests.support.custom_kinds import GROUPS, defined, make_custom, make_rollout, report

HIDDEN = "plain-looking-words"


async def test_a_cluster_without_the_add_ons_has_none_of_their_objects(reading, cluster, namespace):
    assert (await reading("k8s.list", kind="rollouts")).total == 0
    assert not (await reading("k8s.certificates")).installed
    with pytest.raises(Refused, match="has no kind `customers`"):
        await reading("k8s.list", kind="customers")

    with defined(cluster, "Rollout"):  # installed while the executor runs
        make_custom(cluster, "Rollout", namespace, "latecomer", {})
        found = await reading.until(lambda found: found.objects, "inventory.find", text="latecomer")
        assert found.objects[0].kind == "Rollout"
        assert (await reading("k8s.describe", name="latecomer")).row.status == "Progressing"


@pytest.mark.parametrize("kind", ["Secret", "secrets", " SECRETS.v1 ", "../secrets"])
def test_no_spelling_of_a_kind_reads_a_secret(kind):
    with pytest.raises(ValidationError):
        Describe(kind=kind, name="any")


@pytest.mark.parametrize("kind", ["keda.sh", "*.keda.sh", "secrets.x.io"])
def test_rbac_takes_only_the_full_name_of_a_kind(kind):
    with pytest.raises(AssertionError):
        rbac("--read-only", "--kind", kind)


class TestWithTheAddOns:
    @pytest.fixture(scope="class", autouse=True)
    @staticmethod
    def _definitions(cluster):
        with defined(cluster, *GROUPS):
            yield

    @pytest.fixture
    def namespace(self, namespace, cluster):
        yield namespace
        for kind in GROUPS:
            cluster.delete(kind, namespace, None)

    async def test_a_custom_kind_shows_its_state_and_no_credential(
        self, start_reading, reading, account, cluster, namespace
    ):
        spec = {
            "maxReplicaCount": 9,
            "password": HIDDEN,
            "triggers": [{"metadata": {"queueName": "orders", "host": f"amqp://bob:{HIDDEN}@mq"}}],
            "env": [{"name": "ANYTHING", "value": HIDDEN}],
            "values": {"innocent": HIDDEN},
        }
        failed = [{"type": "Ready", "status": "False", "message": "no such queue"}]
        make_custom(cluster, "ScaledObject", namespace, "orders", spec, {"team": "shop"}, conditions=failed)
        make_custom(
            cluster, "ScaledObject", namespace, "odd", {"template": "x"}, phase="Idle", conditions="?"
        )
        with pytest.raises(Forbidden, match="interlock rbac --kind scaledobjects"):
            await reading("k8s.list", kind="ScaledObject")
        assert "scaledobjects" in rbac("--read-only", "--kind", "ScaledObjects.keda.sh")
        settings = ClusterSettings(
            kubeconfig=account("scaledobjects", verbs=["list"]), namespaces=[namespace]
        )
        granted = start_reading(one=settings)

        listing = await granted.until(bool, "k8s.list", kind="scaledobjects.keda.sh")
        seen = await granted("k8s.describe", kind="scaledobject", name="orders")

        assert [(row.name, row.status) for row in listing.rows] == [("orders", "NotReady"), ("odd", "Idle")]
        assert listing.rows[0].columns["MAX"] == "9"
        assert seen.details == {"spec.maxReplicaCount": "9", "spec.triggers.0.metadata.queueName": "orders"}
        assert seen.conditions[0].message == "no such queue"
        assert HIDDEN not in listing.model_dump_json() + seen.model_dump_json()
        assert (await granted("k8s.list", kind="ScaledObject", labels="team=shop")).total == 1
        assert (await granted("k8s.list", kind="ScaledObject", status="idle")).total == 1
        with pytest.raises(NotFound):
            await granted("k8s.describe", kind="ScaledObject", name="other")
        await reading.until(
            lambda found: "ScaledObject" in found.kinds, "inventory.find", text="scaled objects"
        )

    async def test_a_certificate_is_found_by_a_host_that_it_covers(self, reading, cluster, namespace):
        def make(name, host, days, **status):
            end = (datetime.now(UTC) + timedelta(days)).strftime("%Y-%m-%dT%H:%M:%SZ")
            make_custom(cluster, "Certificate", namespace, name, {"dnsNames": [host]}, notAfter=end, **status)

        async def names(**args):
            return [each.name for each in (await reading("k8s.certificates", **args)).certificates]

        failing = [
            {"type": "Ready", "status": "True"},
            {"type": "Issuing", "status": "False", "message": "404"},
        ]
        make("any", "*.shop.example", 60)
        make("www-tls", "www.acme.example", 2, conditions=failing)

        assert await names() == ["www-tls", "any"]
        assert await names(name="API.shop.example") == ["any"]
        assert await names(name="acme") == await names(days=14) == ["www-tls"]
        assert await names(name="a.b.shop.example") == await names(name="acme.example") == []
        assert (await reading("k8s.certificates", days=14)).certificates[0].trouble == "404"

    async def test_a_rollout_is_described_with_its_pods_and_its_borrowed_template(
        self, reading, cluster, namespace
    ):
        make_rollout(
            cluster, namespace, "bff", template_from="bff", script={"state": "crash", "log": "boom\n"}
        )
        report(cluster, namespace, "bff", "Degraded", message="ProgressDeadlineExceeded")
        bff = {"namespace": namespace, "name": "bff"}

        seen = await reading.until(lambda seen: seen.row.status == "CrashLoopBackOff", "k8s.describe", **bff)

        assert (seen.row.kind, seen.replicas, seen.total_pods) == ("Rollout", 2, 2)
        assert seen.containers[0].image == seen.row.columns["IMAGES"] == "registry.example/bff:1.0.0"
        assert "ProgressDeadlineExceeded" in (await reading("k8s.rollout_status", **bff)).message
        assert "boom" in (await reading("k8s.logs", **bff)).lines
        assert (await reading("k8s.describe", kind="Deployment", **bff)).row.status == "RolloutTemplate"
        found = {o.kind: o for o in (await reading("inventory.find", text="bff")).objects}
        assert (found["Deployment"].template_of, found["Rollout"].containers) == ("bff", ["bff"])
        assert (await reading("k8s.config", **bff)).kind == "Rollout"
        members = await reading("inventory.list", kinds=["Deployment", "Rollout"], namespace=namespace)
        assert [(each.kind, each.pod_labels) for each in members.objects] == [("Rollout", {"app": "bff"})]
        matches = (await reading("k8s.search", text="bff:1.0.0", namespace=namespace)).matches
        assert [(each.kind, each.only_in_pods) for each in matches] == [("Rollout", False)]
