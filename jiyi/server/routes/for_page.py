"""What only the web page asks for. It is no part of the API, and may change with the page."""

from dataclasses import dataclass

from fastapi import APIRouter, HTTPException
from pydantic import AwareDatetime, Field

from jiyi.server import bodies, finding, markdown
from jiyi.server.state import Readable
from jiyi.server.wire import Json
from jiyi.text.catalogue import Phrase

router = APIRouter(prefix="/page", include_in_schema=False)


class Texts(bodies.Body):
    texts: list[bodies.Question] = Field(max_length=500)


class Finding(bodies.Body):
    query: bodies.Question
    k: int = Field(ge=1, le=500)
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None


@dataclass(frozen=True, slots=True)
class Found:
    items: list[finding.Match]


@router.post("/markdown")
def parse_markdown(body: Texts) -> Json:
    if sum(map(len, body.texts)) > bodies.BATCH_CHARACTERS:
        raise HTTPException(413, Phrase("One call takes {most:,} characters.", most=bodies.BATCH_CHARACTERS))
    return Json([markdown.tree_of(text) for text in body.texts])


@router.post("/find")
def find(user: Readable, body: Finding) -> Found:
    return Found(finding.find(user, body.query, body.k, body.since, body.until))
