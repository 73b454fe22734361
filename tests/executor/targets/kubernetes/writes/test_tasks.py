"""The pod of `k8s.run_task`. test_once.py has its races and its permissions."""

TASK = {"name": "app", "command": ["bin/task"]}


def pod_of(cluster, namespace):
    [job] = cluster.list("Job", namespace)
    [pod] = cluster.list("Pod", namespace, labelSelector=f"job-name={job['metadata']['name']}")
    return pod


async def test_its_pod_is_no_replica_and_gets_no_traffic(cluster, namespace, writes):
    serving = {
        "args": ["serve"],
        "readinessProbe": {"tcpSocket": {"port": 80}},
        "env": [{"name": "A", "value": "1"}],
    }
    cluster.make("Deployment", namespace, "app", container=serving, wait=False)
    others = [{"name": name, "image": f"registry.example/{name}:1"} for name in ("cloud-sql-proxy", "worker")]
    template = {"metadata": {"labels": {"tier": "web", "team": "shop"}}, "spec": {"containers": others}}
    cluster.patch("Deployment", namespace, "app", {"spec": {"template": template}}, style="strategic-merge")
    metadata = {"namespace": namespace, "name": "web"}
    cluster.create(
        {
            "kind": "Service",
            "metadata": metadata,
            "spec": {"selector": {"tier": "web"}, "ports": [{"port": 80}]},
        }
    )
    policy = {"metadata": metadata, "spec": {"podSelector": {"matchLabels": {"app": "app"}}}}
    cluster.http.post(
        f"/apis/networking.k8s.io/v1/namespaces/{namespace}/networkpolicies", json=policy
    ).raise_for_status()

    write = await writes.do("k8s.run_task", namespace=namespace, env={"B": "2"}, **TASK)

    assert (await write.health()).state == "healthy"
    assert "NetworkPolicy `web`" in write.warnings
    pod = pod_of(cluster, namespace)
    assert pod["metadata"]["labels"].keys() & {"app", "tier", "team"} == {"team"}
    [task], [sidecar] = pod["spec"]["containers"], pod["spec"]["initContainers"]
    assert (sidecar["name"], sidecar["restartPolicy"]) == ("cloud-sql-proxy", "Always")
    assert task["command"] == ["bin/task"] and not task.keys() & {"args", "readinessProbe"}
    assert [variable["name"] for variable in task["env"]] == ["A", "B"]


async def test_a_task_that_fails_is_unhealthy_and_is_not_tried_again(cluster, namespace, writes):
    cluster.make("Deployment", namespace, "app", 0, script={"state": "crash"})

    health = await (await writes.do("k8s.run_task", namespace=namespace, **TASK)).health()

    assert health.state == "unhealthy" and health.log.name == "k8s.logs"
    assert pod_of(cluster, namespace)["status"]["phase"] == "Failed"


async def test_it_leaves_a_statefulsets_volumes_alone(cluster, namespace, writes):
    container = {
        "name": "app",
        "image": "registry.example/app:1",
        "volumeMounts": [{"name": "data", "mountPath": "/data"}],
    }
    size = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    spec = {
        "replicas": 0,
        "selector": {"matchLabels": {"app": "app"}},
        "template": {"metadata": {"labels": {"app": "app"}}, "spec": {"containers": [container]}},
        "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": size}],
    }
    cluster.create({"kind": "StatefulSet", "metadata": {"namespace": namespace, "name": "app"}, "spec": spec})

    write = await writes.do("k8s.run_task", namespace=namespace, **TASK)

    assert "`data`" in write.warnings
    assert (await write.health()).state == "healthy"
