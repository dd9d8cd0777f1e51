"""Speaking to a memory under a name, and proposing facts to it as a model would."""

from jiyi.memory.facts import model_facts


def say(user, *spoken):
    for name, text in spoken:
        user.add([{"role": "user", "name": name, "content": text}, {"role": "assistant", "content": "OK."}])


def texts(user):
    return [fact.text for fact in user.facts()]


def propose(user, *proposals):
    with user._handle.write() as rows:
        model_facts.apply(rows, proposals, list(rows.messages.after()), rows.facts.all())
