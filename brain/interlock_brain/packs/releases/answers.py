"""Answers from the release store."""

from interlock_brain.reading import Task
from interlock_brain.wording import bullets, cut, paragraphs, table, when
from interlock_contracts.actions.releases import Release, ReleaseDiff, ReleaseHistory
from interlock_contracts.markdown import code, counted


def _app(release: Release) -> str:
    return f"{code(release.name)} in {code(release.namespace)}"


def _table(releases: list[Release]) -> str:
    def state(release: Release) -> str:
        return "live" if release.live else "rolled back" if release.rolled_back else ""

    return table(
        ["Version", "State", "Deployed", "Author", "Commit", "Notes"],
        ([r.version, state(r), when(r.deployed_at), r.author, r.commit, r.notes] for r in releases),
    )


def _facts(release: Release) -> dict[str, str]:
    """By what a ticket asks for."""

    def recorded(label: str, value: str | None) -> str:
        return f"{label}: {code(value) if value else 'not recorded'}"

    return {
        "author": recorded("Author", release.author),
        "when": f"Deployed: {when(release.deployed_at) or 'not yet'}",
        "image": recorded("Image", release.image),
        "commit": recorded("Commit", release.commit),
        "notes": recorded("Notes", release.notes),
    }


def release(task: Task, release: Release) -> str:
    version = code(release.version)
    if release.pods_behind:
        behind = counted(release.pods_behind, "pod")
        lead = f"{_app(release)} is set to {version}, and its rollout has yet to update {behind}."
    elif release.live:
        lead = f"{_app(release)} runs {version}."
    else:
        lead = f"{version} of {_app(release)} {'was rolled back' if release.rolled_back else 'is not live'}."
    facts = _facts(release)
    asked = [f"{facts.pop(ask)}." for ask in task.asks if ask in facts]
    return paragraphs(" ".join([lead, *asked]), bullets(facts.values()))


def history(task: Task, history: ReleaseHistory) -> str:
    if not history.releases:
        return f"No release of {code(task.args.get('name'))} is recorded."
    lead = [f"{_app(history.releases[0])} has {counted(history.total, 'release')}."]
    for live in (release for release in history.releases if release.live):
        lead.append(f"{code(live.version)} is live.")
        lead += [f"{fact}." for ask, fact in _facts(live).items() if ask in task.asks]
    if history.earlier:
        previous = f"The previous version is {code(history.earlier[0])}."
        lead.insert(0 if "previous" in task.asks else len(lead), previous)
    return paragraphs(
        " ".join(lead),
        _table(history.releases),
        cut(len(history.releases), history.total, "release", "Ask for an older one by its version."),
    )


def diff(task: Task, diff: ReleaseDiff) -> str:
    old, new = diff.old, diff.new
    between = f", with {counted(len(diff.between), 'release')} in between" if diff.between else ""
    return paragraphs(
        f"From {code(old.version)} to {code(new.version)}, the image of {_app(new)} goes from "
        f"{code(old.image)} to {code(new.image)}{between}.",
        _table([new, *diff.between, old]),
    )
