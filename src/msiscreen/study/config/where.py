"""The filter that chooses patients or files by the values of their columns."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from msiscreen.study.config.section import Section, Several


def _spelt_out(condition: Any) -> Any:
    if isinstance(condition, dict | Condition):
        return condition
    if isinstance(condition, str) and condition.strip().casefold() == "missing":
        return {"missing": True}
    return {"in": condition}


class Condition(Section):
    """What one column must hold. A list is short for `in`, and the word `missing` for itself."""

    among: Several[str] | None = Field(None, alias="in")
    """Any of these values, in any letter case."""
    low: str | None = Field(None, alias="from")
    """This number or date (2021-03-31), or above."""
    high: str | None = Field(None, alias="to")
    """This number or date, or below."""
    negated: "Filter | None" = Field(None, alias="not")
    """Every row that this other condition does not choose, empty cells included."""
    missing: bool | None = None
    """Whether the cell is empty."""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if all(value is None or value == [] for value in self.__dict__.values()):
            raise ValueError("give a list of values, {from:, to:}, {not: …} or missing.")
        return self


Filter = Annotated[Condition, BeforeValidator(_spelt_out)]
Where = Annotated[dict[str, Filter], Field(min_length=1)]
Condition.model_rebuild()
