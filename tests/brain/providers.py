"""The rules of hosted providers, for the scripted server. From their docs and trackers: none was called."""

import json
import re
from copy import deepcopy

ANSWER_TOKENS = 20
SIGNATURE = "c2lnbmF0dXJl"


class Refused(Exception):
    pass


def require(condition, message):
    if not condition:
        raise Refused(message)


def parts(schema):
    yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", [])]
    for each in [*inner, *([schema["items"]] if "items" in schema else [])]:
        yield from parts(each)


def objects(schema):
    return [part for part in parts(schema) if part.get("type") == "object"]


def functions(request):
    return [tool["function"] for tool in request.get("tools", [])]


def strict_schemas(request):
    wanted = request.get("response_format", {}).get("json_schema", {})
    tools = [function["parameters"] for function in functions(request) if function.get("strict")]
    return [wanted["schema"], *tools] if wanted.get("strict") else tools


def tool_turns(request):
    return [message for message in request["messages"] if message.get("tool_calls")]


class Provider:
    """What every provider asks. Its model does not reason."""

    limits = ("max_completion_tokens", "max_tokens")  # the names that it reads
    reasoning_tokens = 0

    def check(self, request):
        for function in functions(request):
            require(re.fullmatch(r"[\w-]{1,64}", function["name"]), "Invalid 'tools[].function.name'.")
            arrays = [part for part in parts(function.get("parameters", {})) if part.get("type") == "array"]
            require(all("items" in array for array in arrays), "array schema missing items")
        asked = [call["id"] for message in tool_turns(request) for call in message["tool_calls"]]
        answered = [message["tool_call_id"] for message in request["messages"] if message["role"] == "tool"]
        require(asked == answered, "'tool_calls' must be followed by a tool message for each 'tool_call_id'.")

    def error(self, message):
        return {"error": {"message": message, "type": "invalid_request_error"}}

    def limit(self, request):
        return next((request[name] for name in self.limits if name in request), None)

    def complete(self, request, choice, prompt_tokens):
        """The choice and its usage. Reasoning counts towards the limit, and may leave no room to answer."""
        choice, limit = deepcopy(choice), self.limit(request)
        reasoning = 0 if request.get("reasoning_effort") == "none" else self.reasoning_tokens
        spent = reasoning + ANSWER_TOKENS
        if limit is not None and spent > limit:
            choice = {"message": {"role": "assistant", "content": ""}, "finish_reason": "length"}
            spent, reasoning = limit, min(reasoning, limit)
        usage = {"prompt_tokens": prompt_tokens, "completion_tokens": spent}
        usage["total_tokens"] = prompt_tokens + spent
        if reasoning:
            self.show_reasoning(choice["message"], usage, reasoning)
        return choice, usage

    def show_reasoning(self, message, usage, tokens):
        usage["completion_tokens_details"] = {"reasoning_tokens": tokens}


class Gpt5(Provider):
    reasoning_tokens = 2000

    def check(self, request):
        super().check(request)
        require(
            "max_tokens" not in request,
            "Unsupported parameter: 'max_tokens' is not supported with this model. "
            "Use 'max_completion_tokens' instead.",
        )
        require(
            request.get("temperature", 1) == 1,
            "Unsupported value: 'temperature'. Only the default (1) value is supported.",
        )
        for schema in strict_schemas(request):
            for each in objects(schema):
                require(each.get("additionalProperties") is False, "'additionalProperties' must be false.")
                require(set(each["required"]) == set(each["properties"]), "'required' must have every key.")
        self.check_effort(request)

    def check_effort(self, request):
        require(request.get("reasoning_effort") != "none", "'reasoning_effort' does not support 'none'.")


class Gpt56(Gpt5):
    def check_effort(self, request):
        require(
            "tools" not in request or request.get("reasoning_effort") == "none",
            "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions. "
            "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
        )


class Anthropic(Provider):
    def check(self, request):
        super().check(request)
        require("temperature" not in request, "`temperature` is deprecated for this model.")
        require(all(m["content"] != "" for m in request["messages"]), "text content blocks must be non-empty")
        schemas = strict_schemas(request)
        require(schemas or "response_format" not in request, "json_schema.strict: Input should be True")
        everything = [part for schema in schemas for part in parts(schema)]
        bounds = {"minimum", "maximum", "multipleOf", "minLength", "maxLength", "maxItems"}
        require(not any(bounds & part.keys() for part in everything), "maximum, minimum are not supported")
        closed = [each for schema in schemas for each in objects(schema)]
        require(all(o.get("additionalProperties") is False for o in closed), "objects must be closed")
        optional = sum(len(o["properties"].keys() - set(o.get("required", []))) for o in closed)
        require(optional <= 24, "Schemas contains too many optional parameters (limit: 24).")
        unions = sum("anyOf" in part or isinstance(part.get("type"), list) for part in everything)
        require(unions <= 16, "Schemas contains too many parameters with union types (limit: 16).")


class OpenRouter(Anthropic):
    """With a Claude that reasons behind it."""

    reasoning_tokens = 2000
    details = [{"type": "reasoning.encrypted", "data": SIGNATURE}]

    def check(self, request):
        super().check(request)
        kept = all(message.get("reasoning_details") == self.details for message in tool_turns(request))
        require(kept, "Reasoning details must be preserved in each request.")

    def error(self, message):
        raw = json.dumps(super().error(message))
        return {"error": {"message": "Provider returned error", "code": 400, "metadata": {"raw": raw}}}

    def show_reasoning(self, message, usage, tokens):
        message["reasoning_details"] = self.details


class Gemini3(Provider):
    reasoning_tokens = 2000
    extra = {"google": {"thought_signature": SIGNATURE}}

    def check(self, request):
        super().check(request)
        signed = all(m["tool_calls"][0].get("extra_content") == self.extra for m in tool_turns(request))
        require(signed, "Function call is missing a thought_signature in functionCall parts.")
        for part in (
            part for function in functions(request) for part in parts(function.get("parameters", {}))
        ):
            require("enum" not in part or part.get("type") == "string", "enum: only allowed for STRING type")
            require(part.get("type") != "object" or part["properties"], "properties: should be non-empty")

    def error(self, message):
        return [{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}]

    def show_reasoning(self, message, usage, tokens):
        usage["completion_tokens"] -= tokens
        for call in message.get("tool_calls", [])[:1]:
            call["extra_content"] = self.extra


class Ollama(Provider):
    """With its smallest default context, and a model that thinks aloud."""

    limits = ("max_tokens",)
    reasoning_tokens = 1200

    def check(self, request):
        super().check(request)
        # Ollama itself says nothing of either: it runs on without a limit, and cuts the prompt.
        require(self.limit(request), "The answer has no limit.")
        prompt = json.dumps([request["messages"], request.get("tools")])
        require(len(prompt) // 3 < 4096, "The prompt does not fit the context.")

    def show_reasoning(self, message, usage, tokens):
        is_cut = usage["completion_tokens"] == tokens
        thought = '<think>\nPerhaps {"verdict": "remark"}?\n'
        message["content"] = thought if is_cut else f"{thought}</think>\n{message['content'] or ''}"


PROVIDERS = {
    "gpt-5": Gpt5(),
    "gpt-5.6": Gpt56(),
    "claude-sonnet-5": Anthropic(),
    "anthropic/claude-sonnet-5": OpenRouter(),
    "gemini-3-flash": Gemini3(),
    "qwen3:8b": Ollama(),
}
