"""The core that every platform and model shares."""

import souls.moved  # noqa: F401 - keeps the import paths of earlier releases working
