"""A question with one right option. It needs no lesson around it, so that a teacher can put it on a projector."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from leaklab.engine.dataset import Frozen
from leaklab.errors import LabError
from leaklab.lab.course.item import CodeText, ItemWithEvidence, Line, Markdown
from leaklab.leaks.catalogue import RunCode

MOST_OPTIONS = 8

Kind = Literal["prediction", "quiz", "code"]
OptionText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300)]


class Claim(Frozen):
    """What an option says about the evidence. Each of `above`, `below` and `near` takes a label or a score."""

    run: Line = Field(description="The label of one of the evidence's recipes.")
    above: Line | float | None = None
    below: Line | float | None = None
    near: Line | float | None = None
    by: float = Field(0.01, ge=0, description="The least gap for `above` and `below`, and the largest for `near`.")
    finding: RunCode | Literal["none"] | None = Field(None, description="A mistake that the run must show.")

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        if sum(part is not None for part in (self.above, self.below, self.near, self.finding)) != 1:
            raise ValueError("give a claim exactly one of above, below, near and finding")
        return self


class Option(Frozen):
    text: OptionText = Field(description="One line of Markdown, or of code if the question's kind is code.")
    explanation: Markdown = ""
    right: bool = False
    claims: tuple[Claim, ...] = Field((), max_length=10, description="They must hold if, and only if, it is right.")


class Question(ItemWithEvidence):
    kind: Kind = Field("quiz", description="A prediction is a first guess. A code question's options are code.")
    text: Markdown = Field(min_length=1, description="Markdown.")
    code: CodeText = Field("", description="Python, shown under the text.")
    options: tuple[Option, ...] = Field(min_length=2, max_length=MOST_OPTIONS)

    @field_validator("options")
    @classmethod
    def _one_is_right(cls, options: Sequence[Option]) -> Sequence[Option]:
        if (right := sum(option.right for option in options)) != 1:
            raise ValueError(f"{right or 'no'} options are marked as right. Give exactly one “right: true”")
        if len({option.text for option in options}) < len(options):
            raise ValueError("two options have the same text. Change one")
        return options

    @property
    def answer(self) -> int:
        """The position of the right option, from 0."""
        return next(position for position, option in enumerate(self.options) if option.right)

    def is_right(self, option: int) -> bool:
        if not 0 <= option < len(self.options):
            raise LabError(f"This question has {len(self.options)} options. Pick one.", field="option", value=option)
        return option == self.answer
