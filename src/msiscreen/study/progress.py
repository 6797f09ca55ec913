"""Progress of a long job, as plain lines, since several jobs share one terminal or log."""

import logging
import time

log = logging.getLogger(__name__)
EVERY_SECONDS = 15


class Progress:
    def __init__(self, unit: str, total: int) -> None:
        self.unit, self.total, self.done = unit, total, 0
        self._start = self._shown = time.monotonic()

    def advance(self) -> None:
        self.done += 1
        now = time.monotonic()
        if self.done == 1:  # The first item also waits for imports and weights.
            self._start = now
        if now - self._shown >= EVERY_SECONDS and 1 < self.done < self.total:
            self._shown = now
            left = (now - self._start) / (self.done - 1) * (self.total - self.done)
            remaining = f"{left:.0f} s" if left < 120 else f"{left / 60:.0f} min"
            log.info("%d of %d %s, about %s left", self.done, self.total, self.unit, remaining)
