"""Forms that carry code. Their files stay in memory, where a large one would otherwise wait on disk."""

from urllib.parse import parse_qsl

from fastapi import Request
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from leaklab.codecheck.document import MOST_BYTES
from leaklab.errors import LabError
from leaklab.lab.jobs.checking import SentCode

MOST_FILES = 1000


class _InMemoryParser(MultiPartParser):
    spool_max_size = 2 * MOST_BYTES


async def code_in_form(request: Request) -> SentCode:
    """The text of `source`, and each `file`."""
    if not request.headers.get("content-type", "").startswith("multipart/"):
        fields = dict(parse_qsl((await request.body()).decode(errors="replace")))
        return SentCode(source=fields.get("source", ""))
    try:
        form = await _InMemoryParser(
            request.headers, request.stream(), max_files=MOST_FILES, max_fields=4, max_part_size=MOST_BYTES
        ).parse()
    except (MultiPartException, ValueError):
        raise LabError(
            f"The form could not be read. Send up to {MOST_FILES:,} files, as in curl -F file=@model.ipynb.",
            field="file",
        ) from None
    try:
        source, given = form.get("source"), (each for each in form.getlist("file") if isinstance(each, UploadFile))
        files = [(file.filename, await file.read()) for file in given if file.filename]
        return SentCode(source=source if isinstance(source, str) else "", files=tuple(files))
    finally:
        await form.close()
