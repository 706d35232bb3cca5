"""SOUL.md, the catalog of souls, and the rules that keep a voice away from substance."""

from souls import moved  # noqa: F401 - keeps the import paths of earlier releases working
