"""Time one first step in a new process:  python -m jiyi.bench.cold EMBEDDER [STORE USER QUERY]"""

import sys
import time

from jiyi.memory import Memory
from jiyi.memory.recall import embeddings


def seconds(model: str, *search: str) -> float:
    """To load the embedder, or for a whole first search, which loads it too."""
    start = time.perf_counter()
    if not search:
        embeddings.load(model)
        return time.perf_counter() - start
    store, user, query = search
    with Memory(store, embeddings=model) as memory:
        memory.user(user).search(query)
        return time.perf_counter() - start


if __name__ == "__main__":
    print(seconds(*sys.argv[1:]))
