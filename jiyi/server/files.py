"""The web page's files. They hold nothing of anyone's, so they need no key."""

from pathlib import Path

from fastapi import APIRouter, HTTPException
from fastapi.responses import FileResponse

from jiyi.text.catalogue import Phrase

PAGE = Path(__file__).with_name("page")
_REFERENCE = Path(__file__).with_name("reference")

# Left to the system's table, a script can be text/plain on Windows, and a browser then refuses to run it.
_TYPES = {".js": "text/javascript", ".mjs": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def page_router(folder: Path) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.api_route("/", methods=["GET", "HEAD"])
    def index() -> FileResponse:
        return static("index.html")

    @router.api_route("/static/{name:path}", methods=["GET", "HEAD"])
    def static(name: str) -> FileResponse:
        # The name is only ever compared, never joined to a path.
        for root in (folder, _REFERENCE):
            for file in root.rglob("*"):
                if file.relative_to(root).as_posix() == name and file.is_file():
                    return FileResponse(file, media_type=_TYPES.get(file.suffix))
        raise HTTPException(404, Phrase("The page has no such file."))

    return router
