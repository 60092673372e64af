"""The exception and the warnings."""

import sys
import warnings

LARGE_BYTES = 1 << 20


class Error(Exception):
    """A fault of a script or of a call. The message has the script's line, or the argument's name."""

    __module__ = "tendril"


class ScriptWarning(UserWarning):
    """What tendril check would warn of."""

    __module__ = "tendril"


class ConversionWarning(UserWarning):
    """A large input was copied, because it did not suit the kernel."""

    __module__ = "tendril"


def warn(warning: Warning) -> None:
    """At the line that called the package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)


def warn_if_large(name: str, size: int, reason: str) -> None:
    if size >= LARGE_BYTES:
        warn(ConversionWarning(f"'{name}' is copied at each call, {size / 1e6:.1f} MB, because {reason}"))
