"""`inventory.list` gives all that a set is picked from, or says that it does not."""

from interlock_contracts.actions.candidates import Candidate, Candidates
from interlock_executor.targets.environments import EnvironmentSettings
from interlock_executor.targets.kubernetes import candidates
from interlock_executor.targets.kubernetes.settings import ClusterSettings
from tests.support.built_in import REGISTRY


async def test_it_lists_an_environment_with_labels_and_references(
    start_reading, services, cluster, namespace, monkeypatch
):
    container = {
        "envFrom": [{"configMapRef": {"name": "settings"}}],
        "env": [{"name": "A", "valueFrom": {"secretKeyRef": {"name": "keys", "key": "a"}}}],
    }
    volumes = [{"name": "v", "projected": {"sources": [{"configMap": {"name": "files"}}]}}]
    cluster.make("Deployment", namespace, "app", 0, container=container, volumes=volumes)
    environments = {"qa": EnvironmentSettings(namespaces=[namespace])}
    reading = start_reading(environments, sandbox=ClusterSettings(kubeconfig=services.executor_kubeconfig))
    await reading.synced()

    [app] = (await reading("inventory.list", kinds=["Deployment", "CronJob"], environment="qa")).objects

    assert (app.name, app.environments, app.uses) == ("app", ["qa"], ["files", "keys", "settings"])
    assert app.own_labels == app.pod_labels == app.selector == {"app": "app"}
    monkeypatch.setattr(candidates, "MOST", 3)
    assert (await reading("inventory.list", kinds=["Deployment"])).cut


def test_a_list_with_a_denied_namespace_is_not_whole():
    class OnlyShop:
        def allows(self, resource):
            return resource.get("namespace") == "shop"

    objects = [Candidate(cluster="main", kind="Job", namespace=each, name="a") for each in ("shop", "vault")]

    shown = REGISTRY.readers["inventory.list"].withhold(Candidates(objects=objects), OnlyShop())

    assert shown == Candidates(objects=objects[:1], cut=True)
