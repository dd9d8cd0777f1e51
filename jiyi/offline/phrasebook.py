"""The model's own sentences, in the user's language and script."""

from collections.abc import Mapping
from typing import ClassVar

from jiyi.offline.en import phrases as en
from jiyi.offline.zh import phrases as zh
from jiyi.text import Language
from jiyi.tools import phrases


class Phrasebook(phrases.Phrasebook):
    """The model's own sentences, beside those that tell the tools' results."""

    PHRASES: ClassVar[Mapping[Language, Mapping[str, str]]] = {
        "en": {**phrases.Phrasebook.PHRASES["en"], **en.PHRASES},
        "zh": {**phrases.Phrasebook.PHRASES["zh"], **zh.PHRASES},
    }
