"""The product itself: executor and brain as two processes, each with only its own credentials."""

import os
import sys
from dataclasses import replace
from importlib import resources
from urllib.parse import urlencode

import httpx
import yaml

from interlock_sandbox import base_model, processes
from interlock_sandbox.errors import SandboxError
from interlock_sandbox.paths import write_private
from interlock_sandbox.processes import Launch, Process, Step, answers
from interlock_sandbox.state import State


def python_env() -> dict[str, str]:
    """What this interpreter needs, if anything, to start again and find its packages."""
    needed = {name: os.environ[name] for name in ("PYTHONPATH", "LD_LIBRARY_PATH") if name in os.environ}
    return {**needed, "PYTHONUNBUFFERED": "1"}


def executor_steps(state: State) -> list[Step]:
    env = {
        "INTERLOCK_CONFIG": str(state.config),
        "INTERLOCK_DATABASE_URL": state.executor_database_url,
        "INTERLOCK_OWNER_DATABASE_URL": state.database_url,
        "INTERLOCK_AMQP_URL": state.amqp_url,
        "INTERLOCK_PUBLIC_URL": state.url,
        "INTERLOCK_ADMIN_TOKEN": state.tokens["admin"],
    }
    if state.own_targets:  # A kubeconfig's login plugin needs the user's PATH, HOME and cloud profile.
        env = {**os.environ, **env}
    # By itself: it can be started while the brain or a target is down.
    return [_step(state, "executor", env, "/readyz?only=database&only=broker")]


def brain_steps(state: State) -> list[Step]:
    model = {k: v for k, v in os.environ.items() if k == "INTERLOCK_ENGINE" or k.startswith("INTERLOCK_LLM_")}
    env = {"INTERLOCK_AMQP_URL": state.brain_amqp_url, **base_model.brain_env(), **model}
    return [_step(state, "brain", env, "/readyz")]


def _step(state: State, name: str, env: dict[str, str], probe: str) -> Step:
    port = state.port(name)
    launch = Launch(
        [sys.executable, "-m", "interlock_cli", name], {**python_env(), **env, "INTERLOCK_PORT": str(port)}
    )
    return Step(Process(state.root, name), lambda: launch, lambda: answers(f"http://127.0.0.1:{port}{probe}"))


def await_whole(state: State) -> None:
    """Wait until the executor sees the brain and the sandbox's targets. A user's own may be down."""
    parts = ["database", "broker", "brain"]
    parts += [] if state.own_targets else ["kubernetes:sandbox", "redis:cache"]
    url = f"{state.url}/readyz?{urlencode({'only': parts}, doseq=True)}"
    processes.start([replace(executor_steps(state)[0], ready=lambda: answers(url))])


def configure(state: State, former_redis_url: str) -> None:
    """Write the executor's files once, so that a user's edits last. Only a moved port is put right."""
    if state.own_targets:
        return
    if not state.policy.exists():
        restore_policy(state)
    if state.config.exists():
        if former_redis_url != state.redis_url:
            text = state.config.read_text(encoding="utf-8")
            write_private(state.config, text.replace(former_redis_url, state.redis_url))
        return
    state.runbooks.mkdir(exist_ok=True)
    for example in (resources.files("interlock_sandbox") / "runbooks").iterdir():
        write_private(state.runbooks / example.name, example.read_text("utf-8"))
    sources: dict[str, dict[str, object]] = {k: {"secrets": [v]} for k, v in state.webhook_secrets.items()}
    sources["generic"]["identity"] = "requester"
    config = {
        "clusters": {"sandbox": {"kubeconfig": str(state.executor_kubeconfig)}},
        "redis": {"cache": {"url": state.redis_url}},
        "policy": str(state.policy),
        "runbooks": str(state.runbooks),
        "sources": sources,
    }
    write_private(state.config, yaml.safe_dump(config, sort_keys=False))


def names_other_targets(state: State) -> bool:
    if not state.config.exists():
        return False
    try:
        config = yaml.safe_load(state.config.read_bytes()) or {}
    except yaml.YAMLError:
        raise SandboxError(f"{state.config} is not valid YAML. Mend it, or delete it.") from None
    ours = ({"kubeconfig": str(state.executor_kubeconfig)}, {"url": state.redis_url})
    targets = [*(config.get("clusters") or {}).values(), *(config.get("redis") or {}).values()]
    return any(target not in ours for target in targets)


def restore_policy(state: State) -> None:
    write_private(state.policy, (resources.files("interlock_sandbox") / "policy.yaml").read_text("utf-8"))


def as_admin(state: State) -> httpx.Client:
    def check(response: httpx.Response) -> None:
        if response.is_error:
            response.read()
            raise SandboxError(f"The executor answered {response.url.path} with: {response.text}")

    return httpx.Client(
        base_url=f"{state.url}/api/v1",
        headers={"Authorization": f"Bearer {state.tokens['admin']}"},
        event_hooks={"response": [check]},
        timeout=60,
        trust_env=False,
    )


def issue_tokens(state: State) -> None:
    with as_admin(state) as api:
        for role in ("approver", "requester", "viewer"):
            if role not in state.tokens:
                state.tokens[role] = api.post("/tokens", json={"name": role, "role": role}).json()["token"]
                state.save()
