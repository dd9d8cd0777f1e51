"""The errors that jiyi raises. Each message is one line that says what happened and what to do."""


class JiyiError(Exception):
    """The base of every error that jiyi raises on purpose."""


class InputError(JiyiError, ValueError):
    """An argument, a setting or a file was refused. Nothing was changed."""


class StoreError(JiyiError):
    """The store could not be read or written."""


class ModelError(JiyiError):
    """The model gave no answer."""


class PromptTooLongError(ModelError):
    """The model cannot take a prompt of that length."""
