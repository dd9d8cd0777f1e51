"""Speaking to a memory under a name, and proposing facts to it as a model would."""

from jiyi.memory.facts.model_facts import Judge
from jiyi.memory.review.requests import exchange_of


def say(user, *spoken):
    for name, text in spoken:
        user.add([{"role": "user", "name": name, "content": text}, {"role": "assistant", "content": "OK."}])


def texts(user):
    return [fact.text for fact in user.facts()]


def propose(user, *proposals):
    with user._handle.write() as rows:
        held = list(rows.messages.after())
        exchanges = [
            exchange_of(one, [m for m in held if m.session == one.session], None) for one in held if one.role == "user"
        ]
        Judge(rows, exchanges, rows.facts.all()).apply(proposals)
