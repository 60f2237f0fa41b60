"""The errors that users see: one line each, with the exit status that it maps to."""

from collections.abc import Iterable
from difflib import get_close_matches


class EigendexError(Exception):
    """A problem whose message is all that the user needs."""

    exit_status = 1


class InputError(EigendexError, ValueError):
    """A file or an argument is refused."""

    exit_status = 2


class Fault(EigendexError):
    """Something failed while running, or a check did not pass."""


def unknown(what: str, found: object, valid: Iterable[str]) -> InputError:
    """The refusal for a name that is not among the valid ones."""
    names, found = list(valid), found[:100] if isinstance(found, str) else found
    close = get_close_matches(str(found), names, n=1)
    hint = f"did you mean {close[0]}? " if close else ""
    return InputError(f"unknown {what} {found!r} ({hint}valid: {', '.join(names)})")


def one_line(error: BaseException) -> str:
    """A library's message without its line breaks."""
    return " ".join(str(error).split()) or type(error).__name__
