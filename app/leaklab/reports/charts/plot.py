"""A chart with two axes. The `plot` macro draws its frame, its legend and its table for screen readers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Literal

from markupsafe import Markup

from leaklab.reports.charts.axis import Axis

Shape = Literal["circle", "square", "triangle", "diamond", "cross", "ring", "line", "dash", "bar"]
CLASS_SHAPES: tuple[Shape, ...] = ("circle", "triangle", "square", "diamond")


def class_style(label: int) -> tuple[str, Shape]:
    """A colour and a shape for a class, so that colour is never the only sign."""
    return f"class-{label % 4}", CLASS_SHAPES[label % 4]


@dataclass
class Plot:
    """`style` is CSS classes from charts.css: a colour (honest, leak, shift, plain, class-0 to 3) and modifiers.

    A mark with a `key` keeps its element from one render to the next, and so glides to its new place.
    """

    x: Axis
    y: Axis
    description: str
    size: Literal["short", "medium", "tall"] = "medium"
    legend: list[tuple[str, Shape, str]] = field(default_factory=list)
    """Style, shape and text."""
    columns: Sequence[str] = ()
    table: list[Sequence[object]] = field(default_factory=list)
    _marks: list[str] = field(default_factory=list)

    @property
    def marks(self) -> Markup:
        return Markup("".join(self._marks))

    def point(self, x: float, y: float, style: str, shape: Shape = "circle", *, key: str = "", tip: str = "") -> None:
        left, top = self._place(x, y)
        if shape == "circle":
            self._add("circle", f'cx="{left}" cy="{top}" r="4.5"', f"point {style}", key, tip)
        else:
            self._add("use", f'href="#mark-{shape}" x="{left}" y="{top}"', f"point {style}", key, tip)

    def cloud(self, points: Iterable[tuple[float, float]], style: str, shape: Shape = "circle") -> None:
        """Many small marks in the background."""
        places = (self._place(x, y) for x, y in points)
        uses = "".join(f'<use href="#small-{shape}" x="{left}" y="{top}"/>' for left, top in places)
        self._marks.append(f'<g class="cloud {style}">{uses}</g>')

    def line(self, start: tuple[float, float], end: tuple[float, float], style: str, *, key: str = "") -> None:
        (x1, y1), (x2, y2) = self._place(*start), self._place(*end)
        self._add("line", f'x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}"', f"stroke {style}", key)

    def curve(self, points: Iterable[tuple[float, float]], style: str) -> None:
        path = " ".join(f"{self.x.at(x):g},{100 - self.y.at(y):.4g}" for x, y in points)
        line = f'<polyline class="stroke curve {style}" points="{path}"/>'
        self._marks.append(f'<svg viewBox="0 0 100 100" preserveAspectRatio="none" overflow="visible">{line}</svg>')

    def box(self, x: tuple[float, float], y: tuple[float, float], style: str, *, key: str = "", tip: str = "") -> None:
        (left, right), (bottom, top) = sorted(map(self.x.at, x)), sorted(map(self.y.at, y))
        size = f'width="{max(right - left, 0.25):.4g}%" height="{top - bottom:.4g}%"'
        self._add("rect", f'x="{left:g}%" y="{100 - top:.4g}%" {size}', f"box {style}", key, tip)

    def text(self, x: float, y: float, words: str, style: str = "", *, dx: int = 0, dy: int = 0) -> None:
        """Centred, unless the style has `start` or `end`. `dx` and `dy` are pixels."""
        left, top = self._place(x, y)
        self._marks.append(
            f'<text class="label {style}" x="{left}" y="{top}" dx="{dx}" dy="{dy}">{escape(words)}</text>'
        )

    def _place(self, x: float, y: float) -> tuple[str, str]:
        return f"{self.x.at(x):.3g}%", f"{100 - self.y.at(y):.3g}%"

    def _add(self, tag: str, geometry: str, style: str, key: str, tip: str = "") -> None:
        identity = f' id="{escape(key)}"' if key else ""
        content = f"><title>{escape(tip)}</title></{tag}>" if tip else "/>"
        self._marks.append(f'<{tag}{identity} class="{style}" {geometry}{content}')
