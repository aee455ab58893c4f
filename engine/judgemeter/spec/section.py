"""What every section of the spec shares."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from judgemeter.errors import did_you_mean

Text = Annotated[str, Field(min_length=1)]
Positive = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(ge=0, le=1)]
FunctionName = Annotated[str, Field(pattern=r"^[\w.]+:[\w.]+$")]

_KEY_NAMES = {"key", "api_key", "apikey", "token"}


def option(description: str, default: Any = None, **limits: Any) -> Any:
    """A key that may be left out. Its description goes into the JSON Schema and docs/spec.md."""
    return Field(default=default, description=description, **limits)


def problem(message: str) -> PydanticCustomError:
    """A validation error whose text is shown as it stands."""
    return PydanticCustomError("spec", "{message}", {"message": message})


class Section(BaseModel):
    """A table of the spec: frozen, and strict about types and unknown keys."""

    model_config = ConfigDict(
        frozen=True,
        strict=True,
        extra="forbid",
        allow_inf_nan=False,
        hide_input_in_errors=True,
        serialize_by_alias=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data if isinstance(data, dict) else ():
            if key in known:
                continue
            if key in _KEY_NAMES:
                hint = " Keys never go in a spec. Set key_env to the environment variable that holds yours."
            else:
                hint = did_you_mean(str(key), known) or f" Known: {', '.join(known)}."
            raise problem(f'unknown key "{key}".{hint}')
        return data
