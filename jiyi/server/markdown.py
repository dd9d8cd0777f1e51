"""An answer's Markdown as a tree, from which the page builds its own nodes. No HTML is ever made or read."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any
from unicodedata import east_asian_width

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis, newline
from markdown_it.token import Token

Node = str | list[Any]
"""Text, or `[tag, attributes, *children]`."""

_MOST_NESTED = 30
"""The parser's time on a run of brackets grows with this."""
_DEEPEST = 40
"""Emphasis can nest without end, which neither JSON nor a browser can."""
_LINK = re.compile("https?://|mailto:", re.IGNORECASE)
_OPERANDS = re.compile("[0-9A-Za-z)][0-9A-Za-z(]")


def tree_of(text: str) -> list[Node]:
    tokens = _parser().parse(text)
    if any(token.nesting > 0 and token.level + 1 >= _MOST_NESTED for token in tokens):
        return [["p", {}, text]]  # The parser drops what lies deeper.
    root: list[Node] = []
    _add(tokens, [root])
    return root


def _add(tokens: Iterable[Token], path: list[list[Any]]) -> None:
    """`path` holds the open nodes, the innermost last."""
    for token in tokens:
        parent = path[-1]
        if token.nesting < 0:
            path.pop()
        elif token.nesting > 0 and (token.hidden or len(path) > _DEEPEST):
            path.append(parent)
        elif token.nesting > 0:
            parent.append(node := [token.tag, token.attrs])
            path.append(node)
        elif token.type == "inline":
            _add(token.children or (), path)
        elif leaf := _leaf(token):
            parent.append(leaf)


def _leaf(token: Token) -> Node:
    match token.type:
        case "image":  # Loading it would tell another host that the answer was read, and whatever its address holds.
            return ["a", {"href": token.attrs["src"]}, token.content or token.attrs["src"]]
        case "fence" | "code_block":
            return ["pre", {}, token.content.removesuffix("\n")]
        case "code_inline":
            return ["code", {}, token.content]
        case "hr":
            return ["hr", {}]
        case "softbreak" | "hardbreak":
            return "\n"
    return token.content


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_LINK.match(url))


@cache
def _parser() -> MarkdownIt:
    parser = _Parser("js-default", {"maxNesting": _MOST_NESTED})
    parser.disable("reference")  # A list of sources, "[1]: ...", would vanish.
    parser.inline.ruler.at("emphasis", _emphasis)
    parser.inline.ruler.at("newline", _newline)
    parser.parse("*a*")  # The first use sets up its rules, which two threads must not do at once.
    return parser


def _emphasis(state: StateInline, silent: bool) -> bool:
    """CommonMark goes by spaces. It takes the stars out of 2*3*4, and leaves them in 带**伞。**吧."""
    start, known = state.pos, len(state.delimiters)
    if not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start] or " ", state.src[state.pos : state.pos + 1] or " "
    for star in state.delimiters[known:] if state.src[start] == "*" else ():
        if _OPERANDS.match(before + after):
            star.open, star.close = False, star.length > 1
        elif {east_asian_width(before), east_asian_width(after)} & {"W", "F"}:
            star.open, star.close = not after.isspace(), not before.isspace()
    return True


def _newline(state: StateInline, silent: bool) -> bool:
    """Keep a line's indentation, which is how a plan's steps show their nesting."""
    start = state.pos
    if not newline(state, silent):
        return False
    state.pos = start + 1
    return True
