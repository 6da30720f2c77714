"""What programs and stored work rely on, in a form that can be recorded at a release and compared ever after.

`python -m tests.released.surface` adds today's to the records. Nothing is ever taken out of them.
"""

import argparse
import hashlib
import json
import tempfile
from importlib import import_module
from pathlib import Path

from leaklab.commands import SUBCOMMANDS
from leaklab.lab.cases.case import Case
from leaklab.lab.cases.levels import any_case
from leaklab.lab.cases.notebooks.rows import notebook_rows
from leaklab.lab.cases.notebooks.writing import write_notebook
from leaklab.lab.cases.rows import newcomers, table_rows
from leaklab.lab.cases.seeds import NOTEBOOK_SEEDS, secret_seed
from leaklab.lab.commands import serve
from leaklab.lab.settings import Settings
from leaklab.lab.web.app import create_app

FOLDER = Path(__file__).parent
SEEDS = [*range(240), *(2**128 + 7919**n for n in range(1, 10)), *(2**128 + 10**37 + n for n in range(51))]
SEEDS += [*NOTEBOOK_SEEDS[:40], *(secret_seed(4, bytes([number + 1])) for number in range(10))]
"""Public seeds, and secret ones such as rooms and homework deal."""


def api_names(folder, *, briefly=False):
    """A line for each route, parameter, field and allowed word. A model's own name is no part of it.

    `briefly` lists a model's fields only where it first appears.
    """
    spec = create_app(Settings(data_dir=folder, database_url="")).openapi()
    models, listed = spec["components"]["schemas"], set()

    def fields(schema, path, above=()):
        if name := schema.get("$ref", "").rpartition("/")[2]:
            if name not in (listed if briefly else above):
                listed.add(name)
                yield from fields(models[name], path, (*above, name))
            return
        yield from (f"{path} = {word}" for word in schema.get("enum", ()))
        for tag, reference in schema.get("discriminator", {}).get("mapping", {}).items():
            yield from fields({"$ref": reference}, f"{path}<{tag}>", above)
        for choice in schema.get("anyOf", ()):
            yield from fields(choice, path, above)
        for inner in (schema.get("items"), schema.get("additionalProperties")):
            yield from fields(inner, f"{path}[]", above) if isinstance(inner, dict) else ()
        for name, inner in schema.get("properties", {}).items():
            yield f"{path}.{name}"
            yield from fields(inner, f"{path}.{name}", above)

    for path, operations in spec["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()} {path}"
            yield route
            for parameter in operation.get("parameters", ()):
                yield f"{route} ?{parameter['name']}"
                yield from fields(parameter.get("schema", {}), f"{route} ?{parameter['name']}")
            bodies = {code: one for code, one in operation["responses"].items() if code.startswith("2")}
            for label, body in ({"sends": operation.get("requestBody", {})} | bodies).items():
                for content in body.get("content", {}).values():
                    yield from fields(content.get("schema", {}), f"{route} {label} ")
    yield from fields(models["Problem"], "Problem ")


def command_flags():
    parsers = {"leaklab": argparse.ArgumentParser()}
    serve.add_settings(parsers["leaklab"], *Settings.model_fields)
    for name, command in SUBCOMMANDS.items():
        parsers[f"leaklab {name}"] = parser = argparse.ArgumentParser()
        import_module(command.module).add_arguments(parser)
    for command, parser in parsers.items():
        for action in parser._actions:
            for flag in action.option_strings or [action.dest.upper()]:
                yield f"{command} {flag}"
                yield from (f"{command} {flag} {choice}" for choice in action.choices or ())


def dealt(seed):
    """A case as a student met it. Its wording may be improved; its rows, pipelines and faults may not change."""

    def digest(text):
        return hashlib.sha256(text.encode()).hexdigest()[:12]

    def rows(frame):
        return digest(frame.to_csv(index=False, lineterminator="\n"))

    def pipeline(recipe):
        blocks = " ".join(step.block for step in recipe.steps)
        return f"{blocks} {digest(recipe.model_dump_json(exclude_defaults=True))}"

    if not isinstance(case := any_case(seed), Case):
        drawn = {"table": rows(notebook_rows(case)), "notebook": digest(write_notebook(case, case.faults).text)}
        return {"seed": str(seed), "faults": list(case.faults)} | drawn
    return {
        "seed": str(seed),
        "faults": list(case.faults),
        "table": rows(table_rows(case)),
        "real_use": rows(newcomers(case)[::10]),
        "theirs": pipeline(case.theirs),
        "mended": pipeline(case.mended),
    }


def recorded(name):
    path = FOLDER / name
    return path.read_text("utf-8").splitlines() if path.exists() else []


def record(name, lines):
    (FOLDER / name).write_text("".join(f"{line}\n" for line in dict.fromkeys([*recorded(name), *lines])), "utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        record("api.txt", api_names(Path(folder), briefly=True))
    record("commands.txt", command_flags())
    record("cases.jsonl", (json.dumps(dealt(seed)) for seed in SEEDS))
