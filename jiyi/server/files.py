"""The files of the web page and of the API viewer. They hold nothing of anyone's, so they need no key."""

from functools import cache
from importlib.resources import files
from pathlib import Path

from fastapi import APIRouter, HTTPException
from fastapi.responses import FileResponse, RedirectResponse

from jiyi.server import require
from jiyi.text.catalogue import Phrase

PAGE = Path(__file__).with_name("page")
_REFERENCE = Path(__file__).with_name("reference")
_SWAGGER_UI = ("swagger-ui-bundle.js", "swagger-ui.css")

# Left to the system's table, a script can be text/plain on Windows, and a browser then refuses to run it.
_TYPES = {".js": "text/javascript", ".mjs": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def page_router(folder: Path) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.api_route("/", methods=["GET", "HEAD"])
    def index() -> FileResponse:
        return static("index.html")

    @router.api_route("/docs", methods=["GET", "HEAD"])
    def docs() -> RedirectResponse:
        return RedirectResponse("static/api.html")

    @router.api_route("/static/{name:path}", methods=["GET", "HEAD"])
    def static(name: str) -> FileResponse:
        if name in _SWAGGER_UI:
            require("fastapi_offline")
            return FileResponse(str(files("fastapi_offline") / "static" / name), media_type=_TYPES[Path(name).suffix])
        # Any other name is only ever compared, never joined to a path.
        if file := _files_by_name(folder).get(name) or _files_by_name(_REFERENCE).get(name):
            return FileResponse(file, media_type=_TYPES.get(file.suffix))
        raise HTTPException(404, Phrase("The page has no such file."))

    return router


@cache
def _files_by_name(folder: Path) -> dict[str, Path]:
    return {file.relative_to(folder).as_posix(): file for file in folder.rglob("*") if file.is_file()}
