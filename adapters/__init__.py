"""Platforms, models, git and the command line. An adapter only parses, renders and transports."""

import souls.moved  # noqa: F401 - keeps the import paths of earlier releases working
