import orjson

from judgemeter.providers.registry import endpoint
from judgemeter.spec.model import Spec
from judgemeter.spec.resolved import ResolvedJudge

APIS = ["openai", "responses", "azure", "anthropic", "gemini"]
KEY = "test-key-0123456789"
SCHEMA = {
    "type": "object",
    "properties": {"rationale": {"type": "string"}, "grade": {"type": "string", "enum": ["pass", "fail"]}},
    "required": ["rationale", "grade"],
    "additionalProperties": False,
}


def ask(text="Is it right? [truth fail]"):
    return [{"role": "system", "content": "You grade answers."}, {"role": "user", "content": text}]


def judge_of(provider, model="m", **judge):
    """`provider` is a preset's name or a provider's table."""
    if provider == "azure":
        provider = {"preset": "azure", "base_url": "https://unit.openai.azure.com"}
    if provider == "bedrock":
        provider = {"preset": "bedrock", "region": "us-east-1"}
    if provider == "vertex":
        provider = {"preset": "vertex", "project": "unit", "key_env": "TOKEN"}
    table = {"preset": provider} if isinstance(provider, str) else provider
    judges = {"j": {"provider": "p", "model": model, **judge}}
    return ResolvedJudge(Spec.model_validate({"providers": {"p": table}, "judges": judges}), "j")


def endpoint_of(provider, model="m", **judge):
    return endpoint(judge_of(provider, model, **judge), SCHEMA)


def read(provider, document, status=200, headers=None):
    body = document if isinstance(document, bytes) else orjson.dumps(document)
    return endpoint_of(provider).read(status, headers or {}, body)


def chat(content="{}", reason="stop", **fields):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": reason}
    return {"model": "served", "choices": [choice], **fields}


def response(text="{}", status="completed", **fields):
    message = {"type": "message", "content": [{"type": "output_text", "text": text}]}
    return {"model": "served", "status": status, "output": [{"type": "reasoning"}, message], **fields}


def message(text="{}", reason="end_turn", **fields):
    blocks = [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": text}]
    return {"type": "message", "model": "served", "content": blocks, "stop_reason": reason, **fields}


def generated(text="{}", reason="STOP", **fields):
    content = {"parts": [{"text": "hm", "thought": True}, {"text": text}]}
    return {"modelVersion": "served", "candidates": [{"content": content, "finishReason": reason}], **fields}


REPLIES = {"openai": chat, "azure": chat, "responses": response, "anthropic": message, "gemini": generated}
