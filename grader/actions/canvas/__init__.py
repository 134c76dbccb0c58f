"""Fetching hand-ins from Canvas, and posting grades to it."""

from collections.abc import Callable

Progress = Callable[[int, int], None]
"""A callback that gets the number done and the total."""
