"""Changing several files in a reader's folder: all of them, or none."""

import hashlib
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from hcl.publish import Failure


def checksum(content: str | bytes) -> str:
    """A checksum of one file's content."""
    return hashlib.sha256(_as_bytes(content)).hexdigest()


def stale_files(
    folder: Path, written: Mapping[str, str], wanted: list[str], inputs: list[Path]
) -> list[str]:
    """Our files that are no longer ``wanted``. Refuses if anyone else's has a name that is.

    A file is ours if it still has the checksum that it was ``written`` with, and is no input.
    """
    taken = {name.casefold() for name in wanted}  # Windows and macOS ignore case.
    ours, in_the_way = set(), []
    # The names come from the folder and not from the record, so that none can point outside it.
    for path in sorted(folder.glob("*")):
        known = path.name in written and path.is_file() and not any(map(path.samefile, inputs))
        if known and checksum(path.read_bytes()) == written[path.name]:
            ours.add(path.name)
        elif path.name.casefold() in taken:
            in_the_way.append(path.name)
    if in_the_way:
        raise ValueError(
            f"This would overwrite {', '.join(in_the_way)} in {folder}. A run replaces only what "
            "an earlier run of the same notebook wrote, unless that was changed since or is an "
            "input. Choose another folder with -o, or move the files."
        )
    return sorted(ours - set(wanted))


@contextmanager
def rescued(files: Mapping[str, str], name: str) -> Iterator[None]:
    """If the block fails, save the ``files`` that there are by then in a temporary folder."""
    try:
        yield
    except (Failure, ValueError) as error:
        if not files:
            raise
        spare = Path(tempfile.mkdtemp(prefix=f"hcl-{name}-"))
        write_whole(files, spare)
        kind = Failure if isinstance(error, Failure) else ValueError
        raise kind(f"{error}\nThe results so far are saved in {spare}") from None


def holds(path: Path, content: str | bytes) -> bool:
    """Whether ``path`` is a file with exactly this ``content``."""
    return path.is_file() and path.read_bytes() == _as_bytes(content)


@contextmanager
def transaction() -> Iterator[ExitStack]:
    """A stack of steps that undo the block's changes. They run only if the block fails."""
    with ExitStack() as undo:
        try:
            yield undo
        except OSError as error:
            raise Failure(
                f"Cannot write the results: {error}. If a file is open in another program, such "
                "as Excel, close it. Earlier results are untouched."
            ) from None
        undo.pop_all()


def write_whole(files: Mapping[str, str | bytes], folder: Path, stale: Iterable[str] = ()) -> None:
    """Write the files and remove the ``stale`` ones. If any step fails, nothing has changed."""
    wanted = {folder / name: _as_bytes(content) for name, content in files.items()}
    changed = {path: content for path, content in wanted.items() if not holds(path, content)}
    # The names are fixed, so that the next run reuses whatever a killed one left.
    partial = {path: path.with_name(f".{path.name}.partial") for path in changed}
    with transaction() as undo:
        for path, content in changed.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            undo.callback(partial[path].unlink, missing_ok=True)
            partial[path].write_bytes(content)
        for path in [*changed, *(folder / name for name in stale)]:
            undo.callback(_restore, path, path.read_bytes() if path.exists() else None)
            if path in changed:
                partial[path].replace(path)
            else:
                path.unlink(missing_ok=True)


def _as_bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def _restore(path: Path, earlier: bytes | None) -> None:
    if earlier is None:
        path.unlink(missing_ok=True)
    elif not holds(path, earlier):
        path.write_bytes(earlier)
