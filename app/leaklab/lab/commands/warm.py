"""`leaklab warm FILE`."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "A lab that is started with --first-results FILE answers its first visitors at once."
    parser.add_argument("file", type=Path, help="The file to write. It holds for this version of Leak Lab only.")


def run(options: argparse.Namespace) -> int:
    from leaklab.lab.course.warm_up import write_first_results

    print(f"Wrote {write_first_results(options.file)} results to {options.file}.")
    return 0
