"""What a task asks, for a program. Each model lists what a student may know, so nothing else can slip out."""

from pydantic import BaseModel

from leaklab.engine.recipe import Recipe
from leaklab.lab.course.challenges import Challenge
from leaklab.lab.course.exercises import Exercise
from leaklab.lab.course.questions import Question
from leaklab.lab.homework.marking import Subject
from leaklab.lab.jobs.cases import OpenCase, OpenedCase
from leaklab.lab.jobs.job import Computing


class AskedQuestion(BaseModel):
    text: str
    code: str
    options: list[str]


class AskedExercise(BaseModel):
    title: str
    story: str
    code: str


class AskedChallenge(BaseModel):
    title: str
    story: str
    recipe: Recipe


Asked = AskedQuestion | AskedExercise | AskedChallenge | OpenedCase


async def asked(subject: Subject, compute: Computing) -> Asked:
    match subject:
        case Question():
            return AskedQuestion(text=subject.text, code=subject.code, options=[one.text for one in subject.options])
        case Exercise():
            return AskedExercise(title=subject.title, story=subject.story, code=subject.code)
        case Challenge():
            return AskedChallenge(title=subject.title, story=subject.story, recipe=subject.recipe)
        case int():
            return await compute(OpenCase(seed=subject))
