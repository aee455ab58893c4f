"""Azure OpenAI: Chat Completions under another address and key header."""

from urllib.parse import parse_qs, quote, urlsplit, urlunsplit

from judgemeter.providers.apis.chat import ChatEndpoint
from judgemeter.providers.base import Target

_ROUTE = "/chat/completions"


class AzureEndpoint(ChatEndpoint):
    """The dated API where an api-version is given, else v1. The judge's model is the deployment's name."""

    def __init__(self, target: Target) -> None:
        base = urlsplit(target.provider.base_url)
        version = target.provider.api_version or parse_qs(base.query).get("api-version", [""])[0]
        path = base.path.rstrip("/").removesuffix(_ROUTE)
        if not path or path.endswith("/openai"):
            path = path or "/openai"
            path += f"/deployments/{quote(target.model, safe='')}" if version else "/v1"
        query = f"api-version={quote(version, safe='')}" if version else ""
        super().__init__(target, urlunsplit((base.scheme, base.netloc, path + _ROUTE, query, "")))
        self._entra = target.provider.key_function is not None

    def _key_header(self, key: str) -> dict[str, str]:
        # An Entra token is a JWT, and goes as a bearer token.
        if self._entra or (key.startswith("eyJ") and key.count(".") == 2):
            return super()._key_header(key)
        return {"api-key": key}
