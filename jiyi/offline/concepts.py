"""How the groups in each language's `words` relate to each other."""

SUGGESTS = {
    "drive": ("car",),
    "park": ("car",),
    "car": ("drive",),
    "speak": ("language",),
    "school": ("study", "graduate"),
    "graduate": ("study", "school"),
    "study": ("graduate", "school"),
    "work": ("company",),
    "company": ("work",),
    "use": ("choose",),
    "choose": ("use",),
    "flight": ("go",),
    "holiday": ("go",),
    "lend": ("give",),
    "deadline": ("end",),
    "end": ("deadline",),
    "appointment": ("meeting", "see"),
}
"""A line that speaks of the key may speak of the values. One that names them goes first."""

CLOSED_KINDS = frozenset({"colour", "food", "drink", "fruit", "sport", "season", "pet", "instrument"})
"""Kinds whose members the tables can recognise, so anything else is not one."""

KINDS = CLOSED_KINDS | {"city", "country", "music", "film", "book", "language", "car", "phone", "computer", "hobby"}

MANY_VALUED = frozenset({"like", "allergic", "diet", "hobby", "pet", "speak", "fear", "child"})
"""A new value stands beside the old ones."""
