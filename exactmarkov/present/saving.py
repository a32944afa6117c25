"""Writing a file so that a failure leaves the old one as it was."""

import errno
import os
import re
import shutil
from os import PathLike
from pathlib import Path

#: The folders of /dev/stdout and /dev/fd/1, which stand for streams that are already open.
_STREAMS = re.compile(r"/dev(/fd)?|/proc/.*/fd")


def save(path: str | PathLike[str], contents: bytes) -> None:
    """Write beside a file, then rename. A link stays a link, and a file keeps its permissions.

    A device, a pipe or an open stream cannot be replaced, and is written to.
    """
    given = Path(path)
    try:
        if _STREAMS.fullmatch(os.path.realpath(given.parent)) or (
            given.exists() and not given.is_file()
        ):
            with given.open("ab") as stream:
                stream.write(contents)
        else:
            _replace(Path(os.path.realpath(given)), contents)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def _replace(target: Path, contents: bytes) -> None:
    if target.exists() and not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    draft = target.with_name(f".exactmarkov-{os.urandom(8).hex()}")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            stream.write(contents)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
