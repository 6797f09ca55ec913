"""The config of the steps that select features."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from msiscreen.study.config.section import Count, OneOf, Section
from msiscreen.study.names import SELECTORS

# Each step's settings. The first may be given alone, as in `{mrmr: 150}`.
SETTINGS = {
    "icc": ["threshold"],
    "variance": ["threshold"],
    "correlation": ["threshold"],
    "mann_whitney": ["p"],
    "mrmr": ["k"],
    "lasso": ["rule", "folds", "penalty"],
    "stepwise": ["direction"],
}


class SelectionStep(Section):
    """One step of `select`: a name, `{name: value}` or `{name: {setting: value}}`."""

    step: Annotated[str, OneOf(SELECTORS)]
    """The step's name."""
    threshold: float | None = Field(None, ge=0)
    """`icc` keeps from 0.8, `variance` above 0, and `correlation` drops from a pair above 0.9."""
    p: float | None = Field(None, gt=0, le=1)
    """`mann_whitney` keeps p below 0.05. It tests categories by chi-square or Fisher's test."""
    k: Count | None = None
    """`mrmr` keeps 150 features."""
    rule: Annotated[str, OneOf(["min", "1se"])] | None = None
    """`lasso` takes the penalty with the least deviance, `min`, or the largest within `1se`."""
    folds: int | None = Field(None, ge=2)
    """`lasso` has 5 inner folds."""
    penalty: float | None = Field(None, gt=0)
    """A fixed penalty for `lasso`, as glmnet's lambda."""
    direction: Annotated[str, OneOf(["both", "backward", "forward"])] | None = None
    """`stepwise` moves `both` ways, by AIC."""

    @property
    def settings(self) -> dict[str, Any]:
        return self.model_dump(exclude={"step"}, exclude_none=True)

    @model_validator(mode="after")
    def _settings_suit_the_step(self) -> Self:
        for key in self.settings.keys() - SETTINGS[self.step]:
            raise ValueError(f"{self.step} takes {', '.join(SETTINGS[self.step])}, and no `{key}`.")
        return self


def _spelt_out(step: Any) -> Any:
    if isinstance(step, str):
        return {"step": step}
    if not isinstance(step, dict) or "step" in step or len(step) != 1:
        return step
    ((name, given),) = step.items()
    first = SETTINGS.get(str(name).casefold(), ["threshold"])[0]
    return {"step": name, **(given if isinstance(given, dict) else {first: given})}


Step = Annotated[SelectionStep, BeforeValidator(_spelt_out)]
