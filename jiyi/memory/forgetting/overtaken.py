"""A turn that was under way while something in its prompt was forgotten."""

from jiyi.language import mentions
from jiyi.language.redaction import Redactor
from jiyi.memory.context import Context
from jiyi.records import Hit, Message
from jiyi.store import Session, UserRows


def lost_since(context: Context, question: Message, rows: UserRows, session: Session) -> Redactor:
    """Blanks the words that the prompt held and the store holds no longer. Another process may have erased them."""
    shown: list[Message | Hit] = [question, *context.window, *context.recalled]
    then = "\n".join([*map(_text, shown), *(note.text for note in context.notes)])
    stored = rows.messages.get(item.id for item in shown).values()
    now = "\n".join([*map(_text, stored), session.summary, *(fact.text for fact in rows.facts.all(history=True))])
    words = mentions.wording(then) | mentions.characters(then) | mentions.particulars(then)
    kept = mentions.wording(now) | mentions.characters(now) | mentions.particulars(now)
    return Redactor(words - kept)


def _text(item: Message | Hit) -> str:
    calls = item.tool_calls if isinstance(item, Message) else ()
    return "\n".join([item.text, *(str(call.args) for call in calls)])
