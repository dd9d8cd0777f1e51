"""Alembic runs this file, with the connection that `upgrade` gave it."""

from alembic import context

if __name__ != "jiyi.store.migrations.env":  # a plain import, by a tool that walks the package, must do nothing
    context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
    context.run_migrations()
