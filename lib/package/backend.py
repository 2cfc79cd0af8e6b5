"""The build backend: meson-python, of which Debian 12's is made to accept pyproject.toml."""

import mesonpy
from mesonpy import (  # noqa: F401
    build_sdist,
    build_wheel,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
)

if mesonpy.__version__.startswith("0.12."):
    # It refuses `limited-api`, which later ones need, and tags the wheel abi3 without it.
    mesonpy.Project._check_for_unknown_config_keys = lambda *_: None
else:
    from mesonpy import build_editable, get_requires_for_build_editable  # noqa: F401
