"""Short labels for columns, that still tell apart long names which start alike."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile

from leaklab.words import shorten


def column_labels(names: Iterable[str], most: int) -> dict[str, str]:
    labels = {name: shorten(name, most) for name in names}
    for alike in _clashes(labels):
        head = most // 3
        same = len(list(takewhile(lambda letters: len(set(letters)) == 1, zip(*alike, strict=False))))
        for name in alike:
            # From the start of the word in which they first differ, or as much of the end as fits.
            start = min(max(name.rfind(" ", 0, same) + 1, same - head), len(name) - (most - head - 1))
            labels[name] = name if len(name) <= most else f"{name[:head]}…{shorten(name[start:], most - head - 1)}"
    return labels | {name: name for alike in _clashes(labels) for name in alike}


def _clashes(labels: dict[str, str]) -> list[list[str]]:
    by_label = defaultdict(list)
    for name, label in labels.items():
        by_label[label].append(name)
    return [alike for alike in by_label.values() if len(alike) > 1]
