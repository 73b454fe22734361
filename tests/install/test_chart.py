"""The Helm chart, rendered by Helm and installed on the real API server. No container runs there."""

import json
import sys

import pytest
import yaml

from interlock_sandbox.processes import answers
from tests.install.tools import doctor, rbac, token_of, tool
from tests.support.built_in import parse
from tests.support.commands import INTERLOCK, ROOT, run, running

CHART = ROOT / "deploy/helm/interlock"
EVERYTHING = {
    "ingress": {"enabled": True, "host": "interlock.example", "tlsSecret": "site"},
    "serviceMonitor": {"enabled": True, "labels": {"release": "prometheus"}},
    "autoscaling": {"enabled": True},
    "tls": {"existingSecret": "authority"},
    "networkPolicy": {
        "egress": [{"to": [{"ipBlock": {"cidr": "203.0.113.0/24"}}], "ports": [{"port": 443}]}]
    },
}
# The executor as in a pod, but for the folder that the kubelet would have put its account in.
IN_POD = """
import sys
from kubernetes.config import incluster_config as pod
pod.SERVICE_TOKEN_FILENAME, pod.SERVICE_CERT_FILENAME = sys.argv.pop(), sys.argv.pop()
from interlock_cli.main import main
main()
"""


def helm(*arguments, values=None):
    return run(tool("helm"), *arguments, CHART, "--values=-", input=json.dumps(values or {}))


def render(values=None):
    documents = yaml.safe_load_all(helm("template", "interlock", "--namespace=interlock", values=values))
    return [document for document in documents if document]


def one(documents, kind, part="executor"):
    [found] = [d for d in documents if d["kind"] == kind and d["metadata"]["name"].endswith(part)]
    return found


def grants(documents):
    return {
        (role["metadata"].get("namespace"), group, resource, verb)
        for role in documents
        for rule in role.get("rules", [])
        for group in rule["apiGroups"]
        for resource in rule["resources"]
        for verb in rule["verbs"]
    }


def test_by_default_the_brain_holds_nothing_and_the_executor_no_owners_login():
    helm("lint", "--strict")
    documents = render()
    brain, executor = (one(documents, "Deployment", p)["spec"]["template"] for p in ("brain", "executor"))

    assert not {"Secret", "Ingress", "ServiceMonitor", "ScaledObject"} & {d["kind"] for d in documents}
    assert brain["spec"]["automountServiceAccountToken"] is False
    assert "interlock-executor" not in str(brain) and "interlock-owner" not in str(brain)
    assert "interlock-owner" in str(executor["spec"]["initContainers"])
    assert "interlock-owner" not in str(executor["spec"]["containers"])
    fence = one(documents, "NetworkPolicy", "brain")["spec"]
    assert fence["podSelector"]["matchLabels"] == brain["metadata"]["labels"]
    assert fence["policyTypes"] == ["Ingress", "Egress"] and "ingress" not in fence
    assert {port["port"] for rule in fence["egress"] for port in rule["ports"]} == {53, 5671, 5672}


@pytest.mark.parametrize(("read_only", "namespaces"), [(False, []), (True, []), (False, ["a", "b"])])
def test_its_roles_are_those_of_interlock_rbac(read_only, namespaces, tmp_path):
    documents = render({"rbac": {"readOnly": read_only, "namespaces": namespaces}})
    policy = tmp_path / "policy.yaml"
    # A read-only chart's own policy must ask for no write, or the doctor would find fault with it.
    policy.write_text(one(documents, "ConfigMap")["data"]["policy.yaml"])
    assert parse(policy.read_text()).default == "approve"

    printed = rbac("--policy", policy, "--cluster=main", *(f"-n{name}" for name in namespaces))

    assert grants(documents) == grants(yaml.safe_load_all(printed))
    assert ({verb for *_, verb in grants(documents)} == {"get", "list", "watch"}) == read_only


def test_the_options_point_at_what_the_chart_makes():
    documents = render(EVERYTHING)
    service, brain = one(documents, "Service"), one(documents, "Deployment", "brain")

    [path] = one(documents, "Ingress")["spec"]["rules"][0]["http"]["paths"]
    assert path["backend"]["service"]["name"] == service["metadata"]["name"]
    assert "public_url: https://interlock.example" in one(documents, "ConfigMap")["data"]["config.yaml"]
    monitor = one(documents, "ServiceMonitor")
    assert monitor["spec"]["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert monitor["metadata"]["labels"]["release"] == "prometheus"
    scaler = one(documents, "ScaledObject", "brain")["spec"]
    assert scaler["scaleTargetRef"]["name"] == brain["metadata"]["name"] and "replicas" not in brain["spec"]
    login = one(documents, "TriggerAuthentication", "brain")["metadata"]["name"]
    assert scaler["triggers"][0]["authenticationRef"]["name"] == login


def test_the_executor_runs_on_the_installed_configuration_and_account(world, namespace, tmp_path, eventually):
    cluster, state = world.cluster, world.state
    strict = {"pod-security.kubernetes.io/enforce": "restricted"}
    cluster.patch("Namespace", None, namespace, {"metadata": {"labels": strict}})
    secrets = {
        "interlock-executor": {
            "INTERLOCK_DATABASE_URL": state.executor_database_url,
            "INTERLOCK_AMQP_URL": state.amqp_url,
            "INTERLOCK_REDIS__CACHE__URL": state.redis_url,
        },
        "interlock-owner": {"INTERLOCK_OWNER_DATABASE_URL": state.database_url},
        "interlock-brain": {"INTERLOCK_AMQP_URL": state.brain_amqp_url},
        "authority": {"ca.crt": "unused"},
    }
    for name, data in secrets.items():
        cluster.create(
            {"kind": "Secret", "metadata": {"namespace": namespace, "name": name}, "stringData": data}
        )
    release = ("interlock", f"--namespace={namespace}", f"--kubeconfig={state.kubeconfig}")
    helm("install", *release, values={name: EVERYTHING[name] for name in ("ingress", "tls", "networkPolicy")})
    try:
        cluster.rolled_out("Deployment", namespace, "interlock-brain")
        pod = cluster.rolled_out("Deployment", namespace, "interlock-executor")["spec"]["template"]["spec"]
        for name, text in cluster.get("ConfigMap", namespace, "interlock-executor")["data"].items():
            (tmp_path / name).write_text(text.replace("/etc/interlock", str(tmp_path)))
        (tmp_path / "token").write_text(token_of(cluster, namespace, pod["serviceAccountName"]))

        def environment(container):
            env = {
                each["name"]: each["value"].replace("/etc/interlock", str(tmp_path))
                for each in container["env"]
            }
            for source in container["envFrom"]:
                env |= secrets[source["secretRef"]["name"]]
            server = {
                "KUBERNETES_SERVICE_HOST": "127.0.0.1",
                "KUBERNETES_SERVICE_PORT": state.port("apiserver"),
            }
            return env | server | {"INTERLOCK_PORT": state.port("executor")}

        world.sandbox.kill("executor")
        [migrations], [executor] = pod["initContainers"], pod["containers"]
        assert "up to date" in run(*INTERLOCK, *migrations["args"], env=environment(migrations))
        command = [
            sys.executable,
            "-c",
            IN_POD,
            *executor["args"],
            state.certificates / "ca.crt",
            tmp_path / "token",
        ]
        with running(command, environment(executor), tmp_path / "executor.log"):
            for path in (
                "/readyz",
                *(executor[f"{p}Probe"]["httpGet"]["path"] for p in ("liveness", "readiness")),
            ):
                eventually(lambda path=path: answers(state.url + path), timeout=120)
            assert doctor(state) == {}
            world.admin.set_mode("auto")
            [action] = (ticket := world.requester.ask("scale checkout to 6"))["actions"]
            assert (action["status"], action["args"]["cluster"]) == ("awaiting_approval", "main")
            world.approver.approve(action)
            assert world.settled(ticket)["status"] == "resolved"
            assert cluster.replicas("payments", "checkout") == 6
            itself = world.requester.do("k8s.restart", namespace=namespace, name="interlock-executor")
            assert itself["actions"][0]["status"] == "denied"
    finally:
        run(tool("helm"), "uninstall", *release)


def test_runbooks_are_mounted_where_the_configuration_says():
    text = (ROOT / "examples/runbooks/unblock-partner.yaml").read_text()
    documents = render({"runbooks": {"as-text": text, "as-values": yaml.safe_load(text)}})

    files = one(documents, "ConfigMap", "runbooks")
    assert files["data"].keys() == {"as-text.yaml", "as-values.yaml"}
    assert all(yaml.safe_load(each) == yaml.safe_load(text) for each in files["data"].values())
    pod = one(documents, "Deployment")["spec"]["template"]["spec"]
    folder = yaml.safe_load(one(documents, "ConfigMap")["data"]["config.yaml"])["runbooks"]
    assert {"name": "runbooks", "configMap": {"name": files["metadata"]["name"]}} in pod["volumes"]
    assert {"name": "runbooks", "mountPath": folder, "readOnly": True} in pod["containers"][0]["volumeMounts"]
