"""Reading a folder of runbooks, and expanding one. None of this needs a server."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from interlock_cli.main import app
from interlock_contracts.messages import ActionRequest, Decision
from interlock_contracts.placeholders import fill
from interlock_executor.domain.errors import Invalid
from interlock_executor.domain.requests import write_arguments
from interlock_executor.targets.redis.keys import fixed_start, key_bytes
from interlock_executor.targets.runbooks.expansion import expand
from interlock_executor.targets.runbooks.folder import Runbooks

EXAMPLES = Path(__file__).parents[4] / "examples/runbooks"
GOOD = """\
name: evict
parameters:
  tenant: {pattern: ".+", example: acme}
  env: {choices: [prod, staging]}
  count: {pattern: '\\d+'}
steps:
  - {name: redis.delete_matching, args: {pattern: "cache:{tenant}:*"}}
  - {name: k8s.scale, args: {namespace: "shop-{env}", name: web, replicas: "{count}"}}
  - name: k8s.run_task
    args:
      namespace: shop
      name: web
      command: [sh, -c, 'echo ${HOME} {}']
      env: {T: "{tenant}", ON: on, V: 1.10}
"""
BAD = """\
name: Evict Tenant
parameters:
  tenant: {pattern: "[a-z", example: acme}
  region: {pattern: "[a-z]+", example: eu-1}
  open: {}
  env: {choices: [prod, Not A Namespace]}
steps:
  - name: k8s.restrat
  - name: k8s.restart
    args:
      namespace: "{env}"
      name: "{tennant}"
      replicas: 3
  - name: k8s.run_task
    args:
      namespace: shop
      name: {tenant}
      command:
        - bin/evict
        - "{tenant}"
        - $(TENANT)
      env: {TENANT: "{tenant}"}
  - {name: k8s.scale, args: {namespace: shop, name: web}}
  - {name: runbook.run, args: {name: other}}
  - {name: redis.restore, args: {action_id: x}}
  - {name: k8s.run_task, args: {namespace: a, name: b, command: [c], env: {DB_PASSWORD: hunter2}}}
"""


def check(*paths):
    return CliRunner().invoke(app, ["runbooks", "check", *map(str, paths)])


@pytest.fixture
def runbooks(tmp_path):
    (tmp_path / "evict.yaml").write_bytes(("\ufeff" + GOOD.replace("\n", "\r\n")).encode())
    return Runbooks(tmp_path, {"production": ["prod", "eu-live"]})


def run(runbooks, name="evict", **parameters):
    parameters = {"tenant": "acme", "env": "prod", "count": 2} | parameters
    return expand(
        [ActionRequest(name="runbook.run", args={"name": name, "parameters": parameters})], runbooks
    )


def test_the_shipped_runbooks_are_valid():
    assert check(EXAMPLES).output.count("is valid") == 3
    assert check(EXAMPLES).exit_code == check().exit_code == 0


def test_check_names_the_line_of_each_mistake(tmp_path):
    (tmp_path / "bad.yml").write_text(BAD)
    done = check(tmp_path)
    told = {}
    for line, what in re.findall(r"bad\.yml, line (\d+): (.*)", done.output):
        told[int(line)] = told.get(int(line), "") + what
    expected = {
        1: "lower-case",
        3: "not a regular expression",
        4: "does not match",
        5: "either `pattern` or `choices`",
        8: "Did you mean 'k8s.restart'",
        11: "namespace",
        12: "Did you mean 'tenant'",
        13: "no such argument",
        17: "put quotes",
        20: "cannot stand in a command",
        21: "cannot stand in a command",
        23: "replicas",
        24: "cannot run another",
        25: "no write is named",
        26: "credential",
    }
    assert done.exit_code == 1
    assert told.keys() == expected.keys()
    assert not {line: told[line] for line, what in expected.items() if what not in told[line]}
    assert "hunter2" not in done.output


@pytest.mark.parametrize(
    "text",
    [
        b"",
        b"- a",
        b"name: [",
        b"\xff\xfe",
        b"name: a\nsteps: b\nparameters: c",
        b"name: a\nsteps: [~]\n~: 1",
        b"name: a\nsteps: &a [*a]",
    ],
)
def test_a_broken_file_takes_no_other_runbook_with_it(text, runbooks):
    (runbooks.path / "other.yaml").write_bytes(text)
    assert list(runbooks.current.runbooks) == ["evict"]
    assert "other.yaml" in runbooks.current.mistakes[0]


def test_an_edit_holds_at_once_and_a_name_belongs_to_one_file(runbooks):
    assert run(runbooks)
    (runbooks.path / "same.yaml").write_text(GOOD)
    assert "same.yaml, line 1: name: evict.yaml already" in runbooks.current.mistakes[0]
    (runbooks.path / "same.yaml").unlink()
    (runbooks.path / "evict.yaml").write_text(GOOD.replace("k8s.scale", "k8s.scael"))
    with pytest.raises(Invalid, match=r"no runbook `evict`.*doctor"):
        run(runbooks)


def test_values_stay_text_and_a_command_stays_as_it_is(runbooks):
    delete, scale, task = run(runbooks, tenant="a*{env}", env="EU-Live")
    assert delete.args == {"pattern": r"cache:a\*{env}:*"}
    assert (scale.args["namespace"], write_arguments(scale).replicas) == ("shop-prod", 2)
    assert task.args["command"] == ["sh", "-c", "echo ${HOME} {}"]
    assert task.args["env"] == {"T": "a*{env}", "ON": "on", "V": "1.10"}
    assert {step.runbook for step in (delete, scale, task)} == {"evict"}


@pytest.mark.parametrize(
    "wrong",
    [
        {"count": "2\n3"},
        {"count": "2x"},
        {"tenant": " "},
        {"env": "dev"},
        {"extra": "1"},
        {"count": "9" * 20},
    ],
)
def test_a_parameter_must_fit(wrong, runbooks):
    with pytest.raises(Invalid, match=r"count|tenant|env|extra|replicas"):
        run(runbooks, **wrong)


def test_nobody_can_claim_that_a_task_is_a_runbooks_step(runbooks):
    task = run(runbooks)[-1]
    ids = {"ticket_id": task.id, "turn_id": task.id}
    said = Decision.model_validate(
        {**ids, "outcome": "planned", "intent": "x", "confidence": 1, "plan": [task.model_dump()]}
    )
    with pytest.raises(Invalid, match="Only a runbook"):
        write_arguments(said.plan[0])


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(r"ab\x2*?[]{}^-é", min_size=1, max_size=8))
def test_any_value_is_itself_in_a_key_and_in_a_pattern(value):
    args = fill({"key": "a:{v}", "pattern": "a:{v}:*"}, lambda _: value)
    assert key_bytes(args["key"]) == f"a:{value}".encode()
    assert fixed_start(args["pattern"]) == f"a:{value}:".encode()
