"""What the release and the Redis investigator make of a lead that is handed to them."""

from interlock_brain.incident import fixes
from interlock_brain.incident.evidence import Case
from interlock_brain.packs.redis.answers import expiry, shape
from interlock_brain.state import Finding, Subject
from interlock_brain.wording import ago
from interlock_brain.work import Work
from interlock_contracts.actions.kubernetes import RUN_JOB, OnContainer
from interlock_contracts.actions.redis import DELETE_KEYS, INSPECT, Inspect
from interlock_contracts.actions.releases import RELEASE_HISTORY, ROLLBACK
from interlock_contracts.containers import main_container
from interlock_contracts.markdown import code
from interlock_contracts.messages import ReadError
from interlock_contracts.values import JsonObject


def _unseen(subject: Subject, what: str, error: ReadError) -> Finding:
    return Finding(subject, f"I could not see {what}: {error.message}", cause=False)


def _released(case: Case) -> str:
    """Of several containers, whose release may be at fault: the only broken one, else the main one."""
    seen = case.description
    names = [container.name for container in seen.containers] if seen else []
    if not seen or len(names) < 2:
        return ""
    broken = {state.name for pod in seen.pods for state in pod.containers if not state.ready} & {*names}
    return broken.pop() if len(broken) == 1 else main_container(case.workload.name, names, None) or ""


async def last_release(case: Case, workload: Subject, work: Work) -> Finding:
    subject = case.subject
    container = _released(case)
    where = OnContainer.model_validate(vars(workload) | {"container": container or None})
    history = await work.try_read(RELEASE_HISTORY, where)
    if isinstance(history, ReadError):
        return _unseen(subject, "its releases", history)
    if history.refusal:
        return Finding(subject, history.refusal, cause=False)
    live = next((release for release in history.releases if release.live), None)
    if live is None or not history.earlier:
        return Finding(subject, "It has no earlier release to go back to.", cause=False)
    says = f"Its release {code(live.version)} went live"
    says += f" {ago(live.deployed_at)}" if live.deployed_at else ""
    says += f", by {code(live.author)}" if live.author else ""
    says += f" ({code(live.notes)})" if live.notes else ""
    # With no version, so that the executor refuses if the last rollout changed more than the image.
    back = fixes.on_workload(case, ROLLBACK, "roll back {}", container)
    return Finding(
        subject,
        f"{says}. The one before was {code(history.earlier[0])}.",
        cause=False,
        fix=f"If the trouble began with that release: {back.request}",
        offer=(back.task,),
    )


async def key_in_the_way(case: Case, key: Subject, work: Work) -> Finding:
    subject = case.subject
    seen = await work.try_read(INSPECT, Inspect(instance=key.cluster, key=key.name))
    if isinstance(seen, ReadError):
        return _unseen(subject, f"the Redis key {code(key.name)}", seen)
    named = f"Its log names the Redis key {code(key.name)}, which"
    if not seen.exists:
        return Finding(subject, f"{named} has gone since.", cause=False)
    says = f"{named} exists ({shape(seen)}) and {expiry(seen)}."
    # Only a plain key that never expires looks like a lock that was left behind.
    if seen.ttl_seconds is not None or seen.type != "string":
        return Finding(subject, says, cause=False)
    args: JsonObject = {"keys": [key.name], "instance": seen.instance}
    steps = [fixes.offer(DELETE_KEYS, f"delete the key {key.name} from {seen.instance}", args)]
    if case.workload.kind == "CronJob":
        steps.append(fixes.on_workload(case, RUN_JOB, "run the cronjob {}"))
    fix = "If it is a lock whose holder has died: " + ", and then ".join(step.request for step in steps)
    return Finding(subject, says, cause=False, fix=fix, offer=tuple(step.task for step in steps))
