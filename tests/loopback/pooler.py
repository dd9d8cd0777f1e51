"""A real PgBouncer ahead of a test's own PostgreSQL, which lends a server connection for one transaction at a time."""

import os
import shutil
import subprocess
from contextlib import contextmanager

from benchmarks.cluster import PASSWORD
from tests.loopback.server import dead_url

PGBOUNCER = shutil.which("pgbouncer", path=os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"]))

_SETTINGS = """
[databases]
jiyi = host=127.0.0.1 port={server}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = {folder}/users.txt
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
server_login_retry = 1
"""


@contextmanager
def pooled(cluster):
    """Gives the URL of a new store."""
    port, folder = dead_url().rpartition(":")[2], cluster.folder
    (folder / "users.txt").write_text(f'"jiyi" "{PASSWORD}"\n')
    (folder / "pooler.ini").write_text(_SETTINGS.format(server=cluster.port, port=port, folder=folder))
    command = [PGBOUNCER, folder / "pooler.ini"]
    with subprocess.Popen(
        command, user=folder.owner() if os.geteuid() == 0 else None, stderr=subprocess.PIPE
    ) as running:
        try:
            assert any(b"process up" in line for line in running.stderr), "PgBouncer did not start"
            yield cluster.new_store().replace(f":{cluster.port}/", f":{port}/")
        finally:
            running.kill()
