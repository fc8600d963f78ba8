"""The errors that a user is meant to read. A message names the cause and the remedy, and never a participant's data."""

from collections.abc import Iterator
from contextlib import contextmanager


class OmopT2dError(Exception):
    """Base of every error that the command line prints without a traceback."""

    exit_status = 1


class DataError(OmopT2dError):
    """The data cannot give a result."""


class UnsupportedError(DataError):
    """The data is sound but lacks what a stage needs. `run` skips such a stage and records why."""


class UsageError(OmopT2dError):
    """An option, a setting or a path is wrong."""

    exit_status = 2


@contextmanager
def explaining_system_errors() -> Iterator[None]:
    """Turn a full disk, a refused permission or a lack of memory into a message."""
    try:
        yield
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        raise DataError(
            f"{place}{error.strerror or error}. Check the path, its permissions and the free space. "
            "Earlier results are as they were."
        ) from error
    except MemoryError:
        raise DataError(
            "The machine ran out of memory. Set --memory-limit for the SQL, or model.batch_size for training. "
            "Earlier results are as they were."
        ) from None
