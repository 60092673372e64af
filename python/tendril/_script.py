"""Loads scripts."""

import functools
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ._errors import Error
from ._generator import Source
from ._interface import Interface
from ._kernel import Kernel

StrPath = str | os.PathLike[str]
MOST_BYTES = 1 << 25  # above the generator's limit, which it explains


class NoSuchKernel(Error, AttributeError, KeyError):
    __str__ = Error.__str__


class Script:
    """Has an attribute for each kernel. Iterating over it gives their names, and script[name] is the kernel too."""

    __module__ = "tendril"

    def __init__(self, source: Source) -> None:
        description = source.describe()
        self._source, self._digest = source, description["digest"]
        self._key = " ".join([self._digest, *source.flags])
        self._customary: dict[str, str] = description["customary"]
        declared = description["fields"] + description["scalars"]
        interfaces = [Interface.read(kernel, declared) for kernel in description["kernels"]]
        self._kernels = {interface.name: Kernel(self, interface) for interface in interfaces}
        self.__dict__.update(self._kernels | self.__dict__)

    def __getitem__(self, name: str) -> Kernel:
        if name not in self._kernels:
            raise NoSuchKernel(f"{self._source.path} has no kernel '{name}'; it has {', '.join(self)}")
        return self._kernels[name]

    def __getattr__(self, name: str) -> Kernel:
        return self[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._kernels)

    def __repr__(self) -> str:
        return f"<tendril.Script {self._source.path}: {', '.join(self)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, (self._source, self._digest)

    def _check_unchanged(self, digest: str) -> None:
        if digest != self._digest:
            raise Error(f"a module that {self._source.path} requires has changed; load the script again")


@functools.lru_cache
def restore(source: Source, digest: str) -> Script:
    """From a pickle. A pool's worker gets one with each task, and loads it only the first time."""
    script = Script(source)
    script._check_unchanged(digest)
    return script


def flags_of(key: str, value: object) -> list[str]:
    if isinstance(value, Mapping):
        return [flag for inner in value for flag in flags_of(f"{key}.{inner}", value[inner])]
    if isinstance(value, list | tuple):
        return [f"--set={key}={','.join(map(str, value))}"]
    text = str(value)
    return [f"--set={key}={text.lower() if text in ('True', 'False') and not isinstance(value, str) else text}"]


def script_of(path: str, text: bytes, folders: Sequence[StrPath], settings: Mapping[str, object]) -> Script:
    flags = [f"-I{os.path.abspath(folder)}" for folder in folders]
    flags += [flag for key, value in settings.items() for flag in flags_of(key, value)]
    return Script(Source(path, text, tuple(flags)))


def load(path: StrPath, /, *folders: StrPath, **settings: object) -> Script:
    """Runs and checks a Lua script. `require` also searches the folders, and each keyword is a --set."""
    try:
        with open(os.fspath(path), "rb") as file:
            text = file.read(MOST_BYTES)
    except (OSError, ValueError) as error:
        raise Error(f"cannot read {os.fspath(path)!r:.200}: {getattr(error, 'strerror', error)}") from None
    return script_of(os.path.abspath(os.fsdecode(path)), text, folders, settings)


def loads(text: str | bytes, /, *folders: StrPath, **settings: object) -> Script:
    """The same for a script's text. Messages call it script.lua, and `require` searches the current folder."""
    if not isinstance(text, str | bytes):
        raise Error(f"loads takes a script's text, not a {type(text).__name__}; load takes its path")
    encoded = text if isinstance(text, bytes) else text.encode(errors="replace")
    return script_of("script.lua", encoded, [os.curdir, *folders], settings)
