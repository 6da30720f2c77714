"""`python -m benchmarks NAME...` runs each named benchmark in a process of its own."""

import os
import platform
import subprocess
import sys

from leaklab.lab.commands.serve import THREAD_VARIABLES
from leaklab.lab.settings import usable_cores

if __name__ == "__main__":
    print(f"{usable_cores()} cores, {platform.machine()}, Python {platform.python_version()}")
    # One thread for the plain loops too, as for the lab's workers.
    environment = os.environ | dict.fromkeys(THREAD_VARIABLES, "1")
    for name in sys.argv[1:]:
        print(f"\n== {name}", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], env=environment, check=True)
