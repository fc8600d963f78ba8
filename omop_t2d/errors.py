"""The errors that a user is meant to read. A message names the cause and the remedy, and never a participant's data."""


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
