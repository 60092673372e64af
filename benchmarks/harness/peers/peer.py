"""What the harness asks of a peer."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from .problem import Numbers, Problem


@dataclass(frozen=True)
class Setting:
    """What all the jobs of a run share."""

    device: str
    tendril: Path
    folder: Path  # temporary
    architecture: str  # of the GPU, such as sm_90


class Peer(ABC):
    """The methods are called in this order. None before `load` may keep a large array."""

    def __init__(self, problem: Problem, setting: Setting, folder: Path) -> None:
        """The folder is empty, and is for what it compiles and caches."""
        self.problem, self.setting, self.folder = problem, setting, folder
        self.tiles = [problem.tile(of) for of in problem.workload.inputs]

    @abstractmethod
    def start(self) -> None:
        """Opens the device."""

    @abstractmethod
    def compile(self) -> None:
        """Counts toward the time to the first result."""

    def prepare(self) -> None:
        """Compiles what only the harness needs."""

    @abstractmethod
    def load(self) -> None:
        """Sets the inputs to their first values."""

    @abstractmethod
    def call(self) -> None:
        """Need not wait."""

    @abstractmethod
    def wait(self) -> None: ...

    def peak_bytes(self) -> int | None:
        """What a call takes, with its inputs and outputs. A peer that pools memory knows that better than the driver."""
        return None

    @abstractmethod
    def samples(self) -> list[Numbers]:
        """Of each output of the last call."""
