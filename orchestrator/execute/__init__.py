"""Makes environments and runs steps in them. No other package talks to Docker or Podman.

`__init__.pyi` lists all that the other packages use. Each name loads when it is first asked for.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
