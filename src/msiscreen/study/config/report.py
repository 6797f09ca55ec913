"""The config of the report."""

from pydantic import Field

from msiscreen.study.config.section import Section, Several


class Report(Section):
    """What the report describes and compares."""

    columns: Several[str] = Field(default_factory=list)
    """Columns for Table 1 and the odds ratios. By default age, sex, stage and the models' own."""
    subgroups: Several[str] = Field(default_factory=list)
    """Columns to show performance by, besides the site, sex, age and stage."""
    baseline: str | None = None
    """The model that others must add to. By default the first that uses patient columns alone."""
    identifiers: bool = False
    """Name patients and files in the page's lists of unusable and repeated files."""
