"""Finds each patient's raw files for a source, by its patterns or its manifest."""

from dataclasses import dataclass, field
from pathlib import Path

from msiscreen.study.config.file_sources import FileSource
from msiscreen.study.errors import StudyError, some
from msiscreen.study.filters import absent_values, matches
from msiscreen.study.patterns import Matches, match_pattern
from msiscreen.study.spreadsheet import read_table
from msiscreen.study.values import fold

# One frame, slide or scan: the path of each of its parts, by role.
Item = dict[str, str]


@dataclass(frozen=True)
class SourceFiles:
    items: dict[str, list[Item]]
    unmatched: list[str]
    filtered: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def find_files(name: str, source: FileSource, patients: list[str], id_column: str) -> SourceFiles:
    if source.manifest:
        return _from_manifest(name, source, source.manifest, patients, id_column)
    main, *others = source.patterns
    found = _matching(name, source, main, patients)
    items = {patient: [{main: path} for path in paths] for patient, paths in found.files.items()}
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
            paths = [
                Path(own.replace("{slide}", text)).expanduser() for text in (slide.stem, slide.name)
            ]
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


def _from_manifest(
    name: str, source: FileSource, manifest: str, patients: list[str], id_column: str
) -> SourceFiles:
    main = next(iter(source.roles))
    table = read_table(manifest, [id_column, "patient", *source.roles])
    owners = table.column(id_column if table.header(id_column) else "patient")
    paths = {
        role: table.column(role) for role in source.roles if role == main or table.header(role)
    }
    passes = matches(table, source.where or {})
    ids = {fold(patient): patient for patient in patients}
    notes = [f"sources.{name}: {note}" for note in absent_values(table, source.where or {})]
    found = SourceFiles({}, [], {}, notes)
    listed: dict[Path, str] = {}
    lost = []
    for row, owner in owners[paths[main] != ""].items():
        item = {role: _locate(texts[row], manifest) for role, texts in paths.items() if texts[row]}  # type: ignore[call-overload]
        patient = ids.get(fold(owner))
        if patient is None:
            found.unmatched.append(item[main])
        elif not passes[row]:  # type: ignore[call-overload]
            found.filtered.setdefault(patient, []).append(item[main])
        elif absent := [path for path in item.values() if not Path(path).exists()]:
            lost.append(f"{table.place(row)} (patient {patient}): {absent[0]} does not exist")
        elif (real := Path(item[main]).resolve()) not in listed:
            listed[real] = patient
            found.items.setdefault(patient, []).append(item)
        elif listed[real] != patient:
            raise StudyError(
                f"{table.place(row)}: {item[main]} is listed for both {listed[real]} and "
                f"{patient}. A file belongs to one patient: remove the wrong row."
            )
    if lost:
        more = f", and so for {len(lost) - 1} more rows" if len(lost) > 1 else ""
        raise StudyError(f"{lost[0]}{more}. Correct the path, or remove the row.")
    if not found.items:
        raise StudyError(
            f"{manifest}: no row gives a file for a patient of the study. Check `where`, and that "
            f"its IDs ({some(list(owners), 2)}) are written like the table's ({some(patients, 2)})."
        )
    return found


def _locate(text: str, manifest: str) -> str:
    """A path starts at the study's folder or, if nothing is there, at the manifest's."""
    path = Path(text.replace("\\", "/")).expanduser()
    beside = Path(manifest).expanduser().parent / path
    return str(beside if beside.exists() and not path.exists() else path)
