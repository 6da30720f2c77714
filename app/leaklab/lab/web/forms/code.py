"""Forms that carry code. Their files stay in memory, where a large one would otherwise wait on disk."""

from urllib.parse import parse_qsl

from fastapi import Request
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from leaklab.codecheck.document import MOST_BYTES
from leaklab.errors import LabError


class _InMemoryParser(MultiPartParser):
    spool_max_size = 2 * MOST_BYTES


async def code_in_form(request: Request) -> tuple[bytes | str, str]:
    """A file's bytes and name, or else the text of `source`."""
    if not request.headers.get("content-type", "").startswith("multipart/"):
        fields = dict(parse_qsl((await request.body()).decode(errors="replace")))
        return fields.get("source", ""), ""
    try:
        form = await _InMemoryParser(
            request.headers, request.stream(), max_files=1, max_fields=4, max_part_size=MOST_BYTES
        ).parse()
    except (MultiPartException, ValueError):
        raise LabError(
            "The form could not be read. Send one file, as in curl -F file=@model.ipynb.", field="file"
        ) from None
    try:
        file, source = form.get("file"), form.get("source")
        if isinstance(file, UploadFile) and file.filename:
            return await file.read(), file.filename
        return source if isinstance(source, str) else "", ""
    finally:
        await form.close()
