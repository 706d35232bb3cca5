"""SQL, numbered migrations and one small class per subject."""

import souls.moved  # noqa: F401 - keeps the import paths of earlier releases working
