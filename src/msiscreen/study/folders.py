"""Lists a user's folder, without what operating systems leave in it."""

from pathlib import Path

_CLUTTER = frozenset(
    {"thumbs.db", "desktop.ini", "__macosx", "@eadir", "lost+found", "$recycle.bin", "icon\r"}
    | {"system volume information"}
)


def is_clutter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.casefold() in _CLUTTER


def files_under(path: Path) -> list[Path]:
    """A file itself, or a folder's files at any depth, in a fixed order."""
    if not path.is_dir():
        return [path]
    files: list[Path] = []
    folders, seen = [path], set()
    while folders:
        folder = folders.pop()
        if (real := folder.resolve()) in seen:  # a link may lead back up
            continue
        seen.add(real)
        for entry in sorted(folder.iterdir()):
            if not is_clutter(entry.name):
                (folders if entry.is_dir() else files).append(entry)
    return sorted(files)
