"""Python runs this at the start of each process that a test starts under `--store postgres`."""

from tests.stores.redirect import install

install()
