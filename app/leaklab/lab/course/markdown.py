"""A teacher's Markdown as HTML. Raw HTML stays text, and nothing is loaded from anywhere."""

from functools import lru_cache

from markdown_it import MarkdownIt
from markupsafe import Markup

# A heading would break the page's outline, and a table's alignment needs inline styles.
_PARSER = MarkdownIt("js-default").disable(["image", "heading", "lheading", "table", "hr"])


@lru_cache(maxsize=2048)
def markdown(text: str) -> Markup:
    # A block of code may scroll, so the keyboard must reach it.
    return Markup(_PARSER.render(text).replace("<pre>", '<pre class="code" tabindex="0">'))


@lru_cache(maxsize=2048)
def inline_markdown(text: str) -> Markup:
    return Markup(_PARSER.renderInline(text))


def plain_text(text: str) -> str:
    """For a label that cannot hold markup."""
    return markdown(text).striptags()
