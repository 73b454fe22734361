"""Label selectors, as objects carry them: written for the API server, or evaluated here."""

from interlock_executor.targets.kubernetes.kinds import Object


def _requirements(selector: Object) -> list[tuple[str, str, list[str]]]:
    return [(key, "In", [value]) for key, value in selector.get("matchLabels", {}).items()] + [
        (each["key"], each["operator"], each.get("values", []))
        for each in selector.get("matchExpressions", [])
    ]


def parsed_selector(text: str) -> Object:
    """From `app=web,tier!=db,!canary`, which the contracts have checked."""

    def requirement(term: str) -> Object:
        key, equals, value = term.partition("=")
        operators = ("In", "NotIn") if equals else ("Exists", "DoesNotExist")
        values = [value.removeprefix("=")] if equals else []
        return {"key": key.strip("!"), "operator": operators["!" in key], "values": values}

    return {"matchExpressions": [requirement(term) for term in text.split(",")]}


def selector_text(selector: Object) -> str:
    def written(key: str, operator: str, values: list[str]) -> str:
        if operator == "In" and len(values) == 1:
            return f"{key}={values[0]}"
        if values:
            return f"{key} {operator.lower()} ({','.join(values)})"
        return key if operator == "Exists" else f"!{key}"

    return ",".join(written(*each) for each in _requirements(selector))


def selects(selector: Object | None, labels: dict[str, str]) -> bool:
    """No selector selects nothing, and an empty one everything."""

    def holds(key: str, operator: str, values: list[str]) -> bool:
        found = labels.get(key) in values if values else key in labels
        return found == (operator in ("In", "Exists"))

    return selector is not None and all(holds(*each) for each in _requirements(selector))


def mentions(selector: Object, key: str, value: str) -> bool:
    """True if the selector asks for this label, whatever else it asks for."""
    return any(
        name == key and (operator == "Exists" or (operator == "In" and value in values))
        for name, operator, values in _requirements(selector)
    )


def pod_selector(obj: Object) -> Object | None:
    selector: Object | None = obj["spec"].get("selector")
    return {"matchLabels": selector} if selector and obj["kind"] == "Service" else selector
