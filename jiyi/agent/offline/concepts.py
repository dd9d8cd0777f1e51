"""How the groups in each language's `words` relate to each other."""

IMPLIES = {
    "job": ("work",),
    "allergic": ("diet",),
    "diet": ("food",),
    "fruit": ("food",),
    "sport": ("hobby",),
    "instrument": ("hobby", "music"),
    "cat": ("pet",),
    "dog": ("pet",),
    "daughter": ("child",),
    "son": ("child",),
    "wife": ("partner",),
    "husband": ("partner",),
    "girlfriend": ("partner",),
    "boyfriend": ("partner",),
    "drive": ("car",),
    "park": ("car",),
    "car": ("drive",),
    "speak": ("language",),
    "language": ("speak",),
    "rent": ("cost",),
    "school": ("study",),
}
"""A line that speaks of the key also speaks of the values."""

CLOSED_KINDS = frozenset({"colour", "food", "drink", "fruit", "sport", "season", "pet", "instrument"})
"""Kinds whose members the tables can recognise, so anything else is not one."""

KINDS = CLOSED_KINDS | {"city", "country", "music", "film", "book", "language", "car", "phone", "computer", "hobby"}

MANY_VALUED = frozenset({"like", "allergic", "diet", "hobby", "pet", "speak", "fear", "child"})
"""A new value stands beside the old ones."""
