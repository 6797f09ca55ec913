"""Finds each patient's raw files for a source, by its patterns or its manifest."""

from pathlib import Path

from msiscreen.study.config.file_sources import FileSource
from msiscreen.study.errors import StudyError, some
from msiscreen.study.items import SourceFiles
from msiscreen.study.manifests import read_manifest
from msiscreen.study.patterns import Matches, match_pattern
from msiscreen.study.text import at_home


def find_files(name: str, source: FileSource, patients: list[str], id_column: str) -> SourceFiles:
    if source.manifest:
        return read_manifest(name, source, source.manifest, patients, id_column)
    main, *others = source.patterns
    found = _matching(name, source, main, patients)
    items = {
        patient: [{main: path} for path in paths if not _is_mrxs_data(path)]
        for patient, paths in found.files.items()
    }
    files = SourceFiles(items, found.unmatched)
    for role in others:
        if role == "outline":
            _add_outlines(name, source.patterns[role], files)
        else:
            _add_part(name, role, _matching(name, source, role, patients), files)
    return files


def _matching(name: str, source: FileSource, role: str, patients: list[str]) -> Matches:
    pattern = source.patterns[role]
    found = match_pattern(pattern, patients, source.takes_folders)
    if not found.files:
        hint = (
            f"It finds {some(found.unmatched, 2)}, but the IDs look like {some(patients, 2)}."
            if found.unmatched
            else "Relative paths start at the study's folder, and a folder's files are `folder/*`."
        )
        key = source.roles[role]
        raise StudyError(f"sources.{name}.{key}: '{pattern}' matches no patient's file. {hint}")
    return found


def _is_mrxs_data(path: str) -> bool:
    """The folder beside an MRXS slide is part of that slide."""
    return "." not in path[-5:] and any(Path(path + end).is_file() for end in (".mrxs", ".MRXS"))


def _add_part(name: str, role: str, found: Matches, files: SourceFiles) -> None:
    for patient, paths in found.files.items():
        if len(paths) > 1:
            raise StudyError(
                f"sources.{name}.{role}: patient {patient} has {len(paths)} matches "
                f"({some(paths, 2)}). Make the pattern match one a patient, or use a `manifest`."
            )
        for item in files.items.get(patient, []):
            item[role] = paths[0]
    if lone := sorted(found.files.keys() - files.items.keys()):
        files.notes.append(f"sources.{name}: a {role}, but no image, was found for {some(lone)}.")


def _add_outlines(name: str, pattern: str, files: SourceFiles) -> None:
    bare = []
    for patient, items in files.items.items():
        for item in items:
            slide = Path(item["file"])
            # QuPath names its exports after the slide, with or without the extension.
            own = pattern.replace("{patient}", patient)
            paths = [at_home(own.replace("{slide}", text)) for text in (slide.stem, slide.name)]
            if found := [path for path in paths if path.is_file()]:
                item["outline"] = str(found[0])
            else:
                bare.append(item["file"])
    if len(bare) == sum(map(len, files.items.values())):
        raise StudyError(
            f"sources.{name}.outlines: '{pattern}' matches no slide's outline. {{slide}} stands "
            f"for a slide's name, such as {Path(bare[0]).stem}."
        )
    if bare:
        files.notes.append(
            f"sources.{name}: with no outline, all tissue counts in {some(bare, 3)}."
        )
