"""Answers about a workload's variables, or a ConfigMap."""

from interlock_brain.reading import Task
from interlock_brain.wording import bullets, cut, paragraphs, table
from interlock_contracts.actions.configuration import Config, Setting
from interlock_contracts.markdown import block, code, counted, listed

_IN_A_CELL = 200  # characters


def whose(config: Config) -> str:
    return f"{config.kind} {code(config.name)} in {code(config.namespace)}"


def config(task: Task, config: Config) -> str:
    if "setting" in task.args and config.settings:
        found = [_one(config, each) for each in config.settings]
        loose = "" if config.fit == "name" else f"That is the closest name to {code(task.args['setting'])}."
        return paragraphs(*found, loose, _users(config))
    if "setting" in task.args:
        return f"{whose(config)} does not set {code(task.args['setting'])}. {others(config)}"
    noun = "key" if config.kind == "ConfigMap" else "setting"
    lead = f"{whose(config)} {'is immutable, and ' * config.immutable}has {counted(config.total, noun)}"
    if config.kind == "ConfigMap":
        lead += f", and is used by {listed(user.name for user in config.users) or 'no workload or CronJob'}"
    return paragraphs(
        f"{lead}.",
        _table(config),
        cut(len(config.settings), config.total, noun, "Ask for one by its name."),
        _users(config),
        f"I could not look into {listed(config.unread)}, which may add to this." if config.unread else None,
    )


def others(config: Config) -> str:
    return f"It has {listed(config.others)}." if config.others else "It has no other settings."


def _one(config: Config, setting: Setting) -> str:
    inside = f"the container {code(setting.container)} of " if len(config.containers) > 1 else ""
    where = f"in {inside}{whose(config)}"
    if setting.hidden:
        return f"{code(setting.key)} {where} is not shown, since {setting.hidden}."
    is_a_file = "\n" in (setting.value or "").strip()
    value = "as below" if is_a_file else code(setting.value) if setting.value else "empty"
    sentences = [f"{code(setting.key)} is {'not set' if setting.value is None else value} {where}."]
    if setting.config_map:
        source = f"the key {code(setting.config_key)} of the ConfigMap {code(setting.config_map)}"
        sentences.append(f"It comes from {source}.")
        sentences += [] if setting.refreshed else ["A running pod has the value from when it started."]
    if setting.unread:
        sentences.append(f"A variable of that name in {listed(setting.unread, 'or')} would override it.")
    return paragraphs(" ".join(sentences), block(str(setting.value)) if is_a_file else None)


def _table(config: Config) -> str:
    def value(setting: Setting) -> str | None:
        if setting.value and (len(setting.value) > _IN_A_CELL or "\n" in setting.value.strip()):
            return f"({counted(len(setting.value.splitlines()), 'line')}: ask for it by name)"
        return f"(not shown: {setting.hidden})" if setting.hidden else setting.value

    columns: dict[str, list[str | None]] = {
        "Name": [each.key for each in config.settings],
        "Value": [value(each) for each in config.settings],
        "Container": [each.container if len(config.containers) > 1 else None for each in config.settings],
        "ConfigMap": [each.config_map for each in config.settings],
        "File": [each.file for each in config.settings],
    }
    used = {heading: cells for heading, cells in columns.items() if any(cells)}
    return table([*used], zip(*used.values(), strict=True))


def _users(config: Config) -> str:
    lines = bullets(f"{user.kind} {code(user.name)} {user.effect}." for user in config.users)
    return lines and f"After a change:\n\n{lines}"
