"""What all parts of the config share: strict keys, and the small types of their values."""

import difflib
import re
from collections.abc import Collection
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    ModelWrapValidatorHandler,
    ValidationError,
    model_validator,
)
from pydantic_core import CoreSchema, InitErrorDetails, PydanticCustomError, core_schema

from msiscreen.study.errors import suggest

T = TypeVar("T")


class Section(BaseModel):
    """A mapping in the config. An unknown key is refused, and the nearest known one is named."""

    model_config = ConfigDict(
        extra="forbid",
        use_attribute_docstrings=True,
        serialize_by_alias=True,
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
        allow_inf_nan=False,
    )

    @model_validator(mode="wrap")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        if not isinstance(data, dict):
            return validate(data)
        known = [field.alias or name for name, field in cls.model_fields.items()]
        mended = {key: value for key, value in data.items() if key in known}
        errors = []
        for key in [key for key in data if key not in known]:
            errors.append(_error((key,), f"unknown key. {suggest(str(key), known)}"))
            # The rest is checked as if the key were spelt right, so one slip gives one message.
            for nearest in difflib.get_close_matches(str(key).casefold(), known, n=1):
                if cls._is_required(nearest):
                    mended.setdefault(nearest, data[key])
        # A key with nothing after it means its default.
        mended = {key: value for key, value in mended.items() if value is not None}
        if not errors:
            return validate(mended)
        try:
            validate(mended)
        except ValidationError as error:
            errors += [
                _error(found["loc"], found["msg"]) for found in error.errors() if found["loc"]
            ]
        raise ValidationError.from_exception_data(cls.__name__, errors)

    @classmethod
    def _is_required(cls, key: str) -> bool:
        return key in cls.model_fields and cls.model_fields[key].is_required()


def _error(place: tuple[int | str, ...], message: str) -> InitErrorDetails:
    kind = PydanticCustomError("config", "{message}", {"message": message})
    return InitErrorDetails(type=kind, loc=place, input=None)


class OneOf:
    """Marks a value that must be one of some names, in any letter case."""

    def __init__(self, names: Collection[str]) -> None:
        self.names = list(names)

    def _check(self, value: Any) -> str:
        name = str(value).strip().casefold()
        if name not in self.names:
            raise ValueError(f"'{value}' is unknown. {suggest(name, self.names)}")
        return name

    def __get_pydantic_core_schema__(self, _: Any, __: GetCoreSchemaHandler) -> CoreSchema:
        names = core_schema.literal_schema(self.names)
        return core_schema.no_info_before_validator_function(self._check, names)


def listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _distinct(values: list[Any]) -> list[Any]:
    for position, value in enumerate(values):
        if value in values[:position]:
            raise ValueError(f"'{value}' is listed twice. Remove one.")
    return values


def _plain(name: str) -> str:
    if not re.fullmatch(r"[^\W_][\w-]{0,59}", name):
        raise ValueError(
            f"'{name}' becomes a file name, so use up to 60 letters, digits, _ and - in it."
        )
    return name


Name = Annotated[str, AfterValidator(_plain)]
Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1)]
# One value may stand for a list of one.
Several = Annotated[list[T], BeforeValidator(listed), AfterValidator(_distinct)]
