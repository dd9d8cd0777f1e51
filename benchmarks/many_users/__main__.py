"""What a search costs among 10,000 users against alone in the store, and what a process that serves them all holds."""

import argparse
import multiprocessing
import random
from concurrent.futures import ProcessPoolExecutor

from benchmarks.cluster import Cluster
from benchmarks.many_users.filling import MESSAGES, fill, histories
from benchmarks.many_users.measuring import compare, query_of, serve

_COMPARED = 21


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=10_000, help=f"each has {MESSAGES} messages")
    parser.add_argument("--searched", type=int, default=2_000, help="how many of them one process serves")
    options, made, chance = parser.parse_args(), histories(), random.Random(1)
    users = range(1, options.users + 1)
    # These settings only speed up the filling. All that a read uses is as PostgreSQL ships it.
    with Cluster(fsync="off", full_page_writes="off", max_wal_size="4GB") as cluster:
        fill(cluster.url(), "many", users, made)
        cluster.sql("CHECKPOINT")
        [(messages, version)] = cluster.sql("SELECT count(*), current_setting('server_version') FROM many.messages")
        print(f"{messages:,} messages of {len(users):,} users on PostgreSQL {version}")
        for table in ("messages", "analyses", "vectors"):
            [(size,)] = cluster.sql(f"SELECT pg_total_relation_size('many.{table}')")
            print(f"{table}: {size / messages:,.0f} bytes a message, with indexes", flush=True)
        compare(cluster.url(), chance.sample(users, min(_COMPARED, len(users))), made)
        queries = {user: query_of(user, made) for user in chance.sample(users, min(options.searched, len(users)))}
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            print(pool.submit(serve, f"{cluster.url()}?schema=many", queries).result())


if __name__ == "__main__":
    main()
