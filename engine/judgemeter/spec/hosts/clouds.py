"""The addresses of Amazon Bedrock and Vertex AI, which depend on a region and serve several wire APIs."""

import re
from typing import Any

from judgemeter.spec.hosts.presets import preset_name
from judgemeter.spec.section import problem

CLOUD_APIS = {"bedrock": ("openai", "responses", "anthropic"), "vertex": ("gemini", "anthropic", "openai")}
BEDROCK_ADDRESS = re.compile(
    r"https://bedrock-(?:runtime\.[a-z0-9-]+\.amazonaws\.com|mantle\.[a-z0-9-]+\.api\.aws)(/|$)"
)
_FORMS = {"region": ("[a-z0-9-]+", "us-east-1"), "project": ("[a-z0-9][a-z0-9.:-]*", "my-project")}


def names_preset(name: str, table: dict[str, Any]) -> bool:
    """Whether a provider's table uses the preset that it is named like.

    A table that is named like a cloud and only gives an address is an ordinary server, as in release 0.1.
    """
    preset = preset_name(name)
    if preset in CLOUD_APIS and "base_url" in table:
        return not table.keys().isdisjoint(("region", "project", "key_function"))
    return preset is not None


def cloud_defaults(preset: str, table: dict[str, Any]) -> dict[str, str]:
    """The keys that follow from the table's `region`, `project` or `base_url`."""
    if "base_url" in table:
        path = str(table["base_url"]).rstrip("/")
        apis = {"/anthropic/v1": "anthropic", "/endpoints/openapi": "openai"}
        return next(({"api": api} for ending, api in apis.items() if path.endswith(ending)), {})
    if preset == "bedrock":
        maker = "anthropic" if table.get("api") == "anthropic" else "openai"
        return {"base_url": f"https://bedrock-runtime.{_part(table, 'region')}.amazonaws.com/{maker}/v1"}
    project, region = _part(table, "project"), _part({"region": "global"} | table, "region")
    if region in ("us", "eu"):
        host = f"aiplatform.{region}.rep.googleapis.com"
    else:
        host = "aiplatform.googleapis.com" if region == "global" else f"{region}-aiplatform.googleapis.com"
    return {"base_url": f"https://{host}/v1/projects/{project}/locations/{region}"}


def _part(table: dict[str, Any], key: str) -> str:
    """The value goes into an address, so it must not be able to name another host."""
    value, (form, example) = table.get(key), _FORMS[key]
    if not isinstance(value, str) or not re.fullmatch(form, value):
        found = "is missing" if value is None else f"is not the id of a {key}"
        raise problem(f'{key} {found}. Write it like {key} = "{example}".')
    return value
