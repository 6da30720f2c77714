"""What the reader tells the person, kept short however large the table is."""

from collections import Counter
from collections.abc import Sequence

from leaklab import words

EXAMPLES = 3
QUOTED_LENGTH = 40


def quote(value: str) -> str:
    shown = " ".join(value[: QUOTED_LENGTH + 1].splitlines())
    return f"“{shown[:QUOTED_LENGTH]}…”" if len(value) > QUOTED_LENGTH else f"“{shown}”"


def listing(values: Sequence[str], limit: int = 5) -> str:
    return words.listing(map(quote, values), most=limit)


class Notes:
    """Collects sentences. Of those on one topic it keeps the first few and counts the rest."""

    def __init__(self) -> None:
        self._kept: list[tuple[str, str]] = []
        self._columns: Counter[str] = Counter()

    def add(self, sentence: str) -> None:
        self._kept.append(("", sentence))

    def add_for_column(self, topic: str, sentence: str) -> None:
        self._columns[topic] += 1
        if self._columns[topic] <= EXAMPLES:
            self._kept.append((topic, sentence))

    def sentences(self) -> tuple[str, ...]:
        sentences = [sentence for _, sentence in self._kept]
        last_of_topic = {topic: position for position, (topic, _) in enumerate(self._kept)}
        for topic, position in last_of_topic.items():
            if (others := self._columns[topic] - EXAMPLES) > 0:
                sentences[position] += f" The same goes for {words.count(others, 'more column')}."
        return tuple(sentences)
