"""An experiment as it stands in a link, and as code."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from fastapi import Request

from leaklab.engine import export
from leaklab.engine.dataset import DatasetInfo
from leaklab.engine.recipe import Recipe
from leaklab.lab.web.dependencies import public_address, services_of


def draft_of(recipe: Recipe) -> dict[str, Any]:
    """The recipe with its defaults left out. Pass it as it was asked for: a resolved one lists every feature."""
    draft = recipe.model_dump(mode="json", exclude_defaults=True)
    draft["steps"] = [{"block": step.block, **own} for step, own in zip(recipe.steps, draft["steps"], strict=True)]
    return draft


def link_text(draft: dict[str, Any]) -> str:
    return json.dumps(draft, separators=(",", ":"), ensure_ascii=False)


def recipe_link(recipe: Recipe) -> str:
    """The value of `recipe` in the builder's address."""
    return link_text(draft_of(recipe))


def download_address(request: Request, info: DatasetInfo) -> str:
    return f"{public_address(request)}/api/v1/datasets/{info.id}/table.csv"


class DataFile(NamedTuple):
    """The file that exported code reads, where no package has the table."""

    dataset: str
    name: str


@dataclass
class RecipeView:
    """What the `in_code` macro shows."""

    link: str
    json: str
    script: str
    data_file: DataFile | None
    is_private: bool


def recipe_view(request: Request, recipe: Recipe) -> RecipeView:
    info, draft = services_of(request).catalog.info(recipe.dataset), draft_of(recipe)
    fields = {name: json.dumps(value, ensure_ascii=False) for name, value in draft.items()}
    fields["steps"] = "[\n" + ",\n".join(f"    {json.dumps(step)}" for step in draft["steps"]) + "\n  ]"
    as_json = "{\n" + ",\n".join(f'  "{name}": {value}' for name, value in fields.items()) + "\n}"
    script = export.script(recipe, info, download_address(request, info))
    data_file = None if info.loader else DataFile(info.id, export.file_name(info))
    return RecipeView(link_text(draft), as_json, script, data_file, info.origin == "uploaded")


def own_address(request: Request, **changes: int | None) -> str:
    """The page's path and query, with some values set or, by None, taken out."""
    query = [(name, value) for name, value in request.query_params.multi_items() if name not in changes]
    query += [(name, str(value)) for name, value in changes.items() if value is not None]
    path = request.scope["path"].removeprefix(services_of(request).settings.root_path)
    return f"{path}?{urlencode(query, quote_via=quote, safe=':,', errors='replace')}".rstrip("?")


def experiment_addresses(request: Request) -> dict[str, str]:
    """For a lab or the builder: the same experiment with all its splits, in a frame, and as a whole page."""
    root = services_of(request).settings.root_path
    return {
        "whole_address": root + own_address(request, wait=1),
        "embed_address": public_address(request) + own_address(request, wait=None, homework=None, embed=1),
        "full_address": root + own_address(request, wait=None, embed=None),
    }
