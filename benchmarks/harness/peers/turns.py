"""Who may use the device. A job that is timed has it alone; those that start up or compile on it may share it."""

import threading
from enum import Enum


class Use(Enum):
    NONE = "none"
    SHARED = "shared"
    ALONE = "alone"


class Turns:
    """When it is free, those who want it alone go first. So sharers gather, and then go together."""

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.users: list[Use] = []
        self.waiting_alone = 0

    def may_share(self) -> bool:
        return Use.SHARED in self.users or not (self.users or self.waiting_alone)

    def change(self, held: Use, wanted: Use) -> None:
        """Gives up one use, and waits for the other."""
        with self.changed:
            if held != Use.NONE:
                self.users.remove(held)
                self.changed.notify_all()
            if wanted == Use.SHARED:
                self.changed.wait_for(self.may_share)
            elif wanted == Use.ALONE:
                self.waiting_alone += 1
                self.changed.wait_for(lambda: not self.users)
                self.waiting_alone -= 1
            if wanted != Use.NONE:
                self.users.append(wanted)
