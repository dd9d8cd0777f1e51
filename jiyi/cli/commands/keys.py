"""`jiyi keys`: the keys that each let one user into the server."""

from typing import Annotated

import typer

from jiyi.cli import options, terminal
from jiyi.cli.opening import is_new, open_existing, open_memory
from jiyi.errors import InputError
from jiyi.text.catalogue import Phrase

keys = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Make, list and revoke users' keys to the server.")


@keys.command()
def create(
    user: Annotated[str, typer.Option("--user", "-u", metavar="ID", help="The only user whom the key reaches.")],
    label: Annotated[str, typer.Option(metavar="TEXT", help="A note to know it by, such as `laptop`.")] = "",
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Make a key and print it. It cannot be shown again."""
    from dataclasses import asdict

    from jiyi.store.keys import Keys

    with open_memory(store) as memory:
        key, secret = Keys(memory._services.database).make(memory.user(user).id, label, memory._services.now())
    if as_json:
        terminal.say_json(asdict(key) | {"key": secret})
    else:
        terminal.say(secret)
        terminal.note(
            Phrase(
                "Key {id} reaches the user {user} alone. Copy it now: it cannot be shown again.", id=key.id, user=user
            )
        )


@keys.command("list")
def list_(user: options.OnlyUser = None, store: options.Store = None, as_json: options.Json = False) -> None:
    """List the keys: id, date, user and label."""
    from jiyi.store.keys import Keys

    with open_memory(store) as memory:
        found = [] if is_new(memory) else Keys(memory._services.database).all()
    found = [key for key in found if user in (None, key.user)]
    if as_json:
        terminal.say_json(found)
        return
    for key in found:
        day = key.made_at.astimezone(memory.settings.zone).date()
        terminal.say(f"{key.id:<6}{day}  {terminal.one_line(key.user)}  {terminal.one_line(key.label)}".rstrip())
    if not found:
        terminal.note(Phrase("There are no keys. Make one with: jiyi keys create --user ID"))


@keys.command()
def revoke(
    key: Annotated[str, typer.Argument(metavar="KEY", help="Its id, such as k3, or the key itself.")],
    store: options.Store = None,
) -> None:
    """End a key. Running servers refuse it from their next request on."""
    from jiyi.store.keys import Keys

    with open_existing(store) as memory:
        if not Keys(memory._services.database).revoke(key.strip()):
            raise InputError(Phrase("There is no such key. `jiyi keys list` shows their ids."))
    terminal.note(Phrase("The key is revoked."))


def register(app: typer.Typer) -> None:
    app.add_typer(keys, name="keys")
