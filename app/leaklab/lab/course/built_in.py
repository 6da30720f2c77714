"""The lab's own course, and its example, read from the same kind of files that teachers write."""

from leaklab.assets import asset_folder
from leaklab.errors import NotFoundError
from leaklab.lab.course.challenges import Challenge
from leaklab.lab.course.files.packing import in_folder, pack
from leaklab.lab.course.files.reading import read_course
from leaklab.words import listing, shorten

FOLDER = asset_folder("data") / "courses"
BUILT_IN_COURSE = read_course(in_folder(FOLDER / "built-in")).course
QUESTIONS, CHALLENGES, EXERCISES = BUILT_IN_COURSE.questions, BUILT_IN_COURSE.challenges, BUILT_IN_COURSE.exercises


def example_zip() -> bytes:
    return pack(in_folder(FOLDER / "example"))


def find_challenge(name: str) -> Challenge:
    if name not in CHALLENGES:
        choices = listing(CHALLENGES, joiner="or", most=10)
        raise NotFoundError(f"There is no challenge “{shorten(name)}”. Use {choices}.", field="challenge", value=name)
    return CHALLENGES[name]
