"""The panel: its personas, and its rules as pure functions of its log."""

import souls.moved  # noqa: F401 - keeps the import paths of earlier releases working
