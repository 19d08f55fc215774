"""Runs script.py as a smoke check. Status 125, with which `git bisect` skips, counts as 77."""

import signal
import subprocess
import sys
from pathlib import Path

from runner import NOT_RUN

SKIPS = (NOT_RUN, 125)


def main() -> None:
    script = Path(__file__).with_name("script.py")
    status = subprocess.call([sys.executable, str(script), *sys.argv[1:]])
    if status < 0:
        print(f"(ended by signal {-status}: {signal.Signals(-status).name})")
    elif status:
        print(f"(exit status {status})")
    sys.exit(NOT_RUN if status in SKIPS else bool(status))


if __name__ == "__main__":
    main()
