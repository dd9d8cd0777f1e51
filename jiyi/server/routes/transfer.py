"""Import and export. Each passes through a nameless temporary file, so that a slow client holds no transaction."""

import asyncio
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryFile
from typing import IO, Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel
from starlette.requests import ClientDisconnect

from jiyi import browsing, formats
from jiyi.browsing import Page
from jiyi.errors import InputError
from jiyi.formats import history
from jiyi.formats.sources import CHUNK
from jiyi.memory import UserMemory
from jiyi.memory.user import handle_of
from jiyi.records import Forgotten
from jiyi.server import bodies
from jiyi.server.gate import Caller
from jiyi.server.state import PAGE, Cursor, Limit, Readable, Shared, Who, Writable
from jiyi.server.wire import Json, client_language, explained
from jiyi.text.catalogue import Phrase, system_reason

router = APIRouter(tags=["import and export"])

_FILE = {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}, "required": True}


class Imported(BaseModel):
    formats: list[str]
    added: dict[str, int]
    skipped: dict[str, int]
    masked: int
    split: int
    restorable: int | None = None
    note: str | None = None


@router.post("/import", response_model=Imported, response_model_exclude_none=True, openapi_extra={"requestBody": _FILE})
async def import_file(
    request: Request,
    state: Shared,
    caller: Who,
    user: Writable,
    everyone: Annotated[bool, Query(description="Let the file say whose each part is. Admin only.")] = False,
    restore: Annotated[bool, Query(description="Also bring back what was forgotten. For a jiyi export only.")] = False,
    file_name: Annotated[str, Query(max_length=1000, description="What to call it in the list of imports.")] = "",
) -> Any:
    """The body is the file itself, JSON or ZIP. An error's `report` tells what was stored before it."""
    name = _whose(request, caller, user, everyone)
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(415, Phrase("Send the file itself as the body, not a form: curl --data-binary @FILE."))
    async with state.one_transfer(name):
        with _disk(), TemporaryFile() as file:
            try:
                async for chunk in request.stream():
                    await asyncio.to_thread(file.write, chunk)
            except ClientDisconnect:
                if name is not None:
                    await asyncio.to_thread(_note_broken_upload, user, file_name)
                raise
            file.seek(0)
            try:
                async with state.transfers:
                    if name is not None:
                        await asyncio.to_thread(_enrol, user)
                    report = await asyncio.to_thread(
                        formats.import_file, state.memory, file, restore=restore, name=file_name, **_naming(user, name)
                    )
            except formats.ImportStoppedError as error:
                status, body = explained(error)
                return Json(body | {"report": error.report.as_json()}, status)
    return report.as_json()


@router.get("/imports")
def list_imports(user: Readable, cursor: Cursor = None, limit: Limit = PAGE) -> Page[history.ImportEntry]:
    """The user's imports, the newest first, each with its progress or its report. One goes on if its client leaves."""
    return browsing.imports(user, cursor, limit, client_language.get())


@router.post("/imports/{id}/undo")
def undo_import(user: Writable, id: str, body: bodies.Undoing) -> Forgotten:
    """Erase what an import brought, and nothing else; or see what would go. The file can then be imported again."""
    return history.undo(user, id, dry_run=body.dry_run)


@router.get("/export", response_model=dict[str, Any])
async def export(
    request: Request,
    state: Shared,
    caller: Who,
    user: Readable,
    everyone: Annotated[bool, Query(description="Everyone's memory, guests' and spaces' too. Admin only.")] = False,
) -> StreamingResponse:
    """A user's whole memory, as a file that an import restores."""
    name = _whose(request, caller, user, everyone)
    with _disk(), ExitStack() as unless_sent:
        file = unless_sent.enter_context(TemporaryFile())
        async with state.one_transfer(name), state.transfers:
            await asyncio.to_thread(formats.export, state.memory, file, everyone=everyone, **_naming(user, name))
        unless_sent.pop_all()
    headers = {"Content-Disposition": 'attachment; filename="jiyi-export.json"', "Content-Length": str(file.tell())}
    return StreamingResponse(_chunks(file), media_type="application/json", headers=headers)


def _whose(request: Request, caller: Caller, user: UserMemory, everyone: bool) -> str | None:
    if everyone:
        caller.must_be_admin()
        if user.is_space:
            raise InputError(Phrase("Give `space` or `everyone`, not both."))
        if "user" in request.query_params:
            raise InputError(Phrase("Give `user` or `everyone`, not both."))
        return None
    if user.is_guest:
        raise InputError(Phrase("A guest's memory moves only with everyone's. Use `everyone=true`."))
    return user.id


def _naming(user: UserMemory, name: str | None) -> dict[str, Any]:
    return {"space" if user.is_space else "user": name}


def _enrol(user: UserMemory) -> None:
    """Put a new user in the store, so that their first import is listed from its start, and even if it fails."""
    if not handle_of(user).store.read_retrying(lambda rows: rows.id):
        handle_of(user).store.write_retrying(lambda _: None)


def _note_broken_upload(user: UserMemory, file_name: str) -> None:
    """So that a page which was reloaded meanwhile can say why nothing came of the file."""
    _enrol(user)
    log = history.Log(handle_of(user).services, handle_of(user).owner, file_name, formats.Report(), restore=False)
    log.begin()
    log.end(Phrase("The upload broke off, and nothing was imported. Send the file again."))


@contextmanager
def _disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HTTPException(
            507, Phrase("The server cannot write a temporary file: {reason}.", reason=system_reason(error))
        ) from None


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(CHUNK):
            yield chunk
