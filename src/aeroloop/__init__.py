"""Let a learned model replace or verify an expensive solver inside a loop.

The public names are listed in ``__init__.pyi`` and load on first use, so start-up stays quick.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
