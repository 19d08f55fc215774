"""auditwheel for the CPU that the first argument names.

It judges a wheel of any CPU, but its --plat accepts only the tags of the one that it runs on.
"""

import sys
from unittest.mock import patch

from auditwheel.main import main  # type: ignore[import-not-found]

if __name__ == "__main__":
    with patch("platform.machine", return_value=sys.argv.pop(1)):
        sys.exit(main())
