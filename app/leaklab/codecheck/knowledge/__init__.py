"""What is known about libraries, as tables. Nothing here analyses code."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())
