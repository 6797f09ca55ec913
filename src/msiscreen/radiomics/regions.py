"""The regions that a mask file offers, and the choice of one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from msiscreen.radiomics.volume import Volume
from msiscreen.study.errors import UnusableFile, some, suggest


@dataclass(frozen=True)
class Region:
    """A label, an ROI or a segment. `draw` gives it as booleans, on a grid of its own choice."""

    number: int
    name: str
    draw: Callable[[Volume], Volume]
    series: frozenset[str] = frozenset()
    frame_of_reference: str = ""

    def __str__(self) -> str:
        return f"'{self.name}' (label {self.number})" if self.name else f"label {self.number}"


def matching(regions: Sequence[Region], label: int | None, name: str | None) -> list[Region]:
    """The regions that the config asks for. A name decides wherever regions have names."""
    if not regions:
        raise UnusableFile("The mask is empty.", "Outline the tumour and export the mask again.")
    names = [region.name for region in regions if region.name]
    if name is not None and names:
        found = [region for region in regions if region.name == name] or [
            region for region in regions if region.name.casefold() == name.strip().casefold()
        ]
        if not found:
            raise UnusableFile(
                f"The mask has no region '{name}', only {some(regions, 15)}.",
                f"Rename the region or change `region:`. {suggest(name, names)}",
            )
        both = [region for region in found if region.number == label]
        return both or found
    found = [region for region in regions if label in (None, region.number)]
    if not found:
        raise UnusableFile(
            f"The mask has no label {label}, only {some(regions, 15)}.",
            "Relabel the mask, or change `label:`. A mask with one label needs no `label:`.",
        )
    return found


def only(regions: Sequence[Region]) -> Region:
    if len(regions) == 1:
        return regions[0]
    if len({str(region) for region in regions}) == 1:
        remedy = "Keep one mask file in the folder, or point `mask:` at the file itself."
    elif any(region.name for region in regions):
        remedy = "Name the tumour's region with `region:`, or give its number with `label:`."
    else:
        remedy = "Give the tumour's label with `label:`."
    raise UnusableFile(f"The mask has {len(regions)} regions: {some(regions, 15)}.", remedy)
