"""The bar that `progress=True` shows."""

from __future__ import annotations

import sys

_WIDTH = 30


class Bar:
    """One line on standard error. Terminals and notebooks both redraw it after a carriage return."""

    def __init__(self) -> None:
        self._shown = ""

    def show(self, fraction: float | None, frames: int, seconds: float, iteration: int) -> None:
        line = f"{frames} frames, {seconds:.0f} s" + (f", iteration {iteration}" if iteration else "")
        if fraction is not None:
            line = f"[{'#' * int(fraction * _WIDTH):<{_WIDTH}}] {fraction:4.0%}, {line}"
        if line != self._shown:
            print(f"\r{line:<{len(self._shown)}}", end="", file=sys.stderr, flush=True)
        self._shown = line

    def close(self) -> None:
        if self._shown:
            print(file=sys.stderr, flush=True)
