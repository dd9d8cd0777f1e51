"""A Python that has its imports behind it, for tests that start processes.

A new Python spends seconds on importing LangChain. Under the fixture `warm_python`, `sys.executable` is `client.py`,
which has `server.py` fork a process to do the work. That process has the client's arguments, environment, folder and
standard streams, and gets its signals. At its end it waits for its threads and runs its exit handlers, but frees
nothing. Tests of what is imported or finalised, of how Python sets up its streams, or of anything else that a process
inherits, leave the fixture out.
"""
