"""Each check prints what the model said. The exit status is 1 if any fails."""

import argparse
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import httpx
from openai import OpenAI

from benchmarks.real_model.plain_messages import plain_messages
from benchmarks.real_model.weights import gguf_file
from jiyi import Agent, Memory

TINY, SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct", "HuggingFaceTB/SmolLM2-1.7B-Instruct"
CONTEXT = 2048
TRIES = 10
QUESTION = "What is the user's name?"

Result = tuple[bool, str]


def chat(store: str) -> Result:
    with Memory(store) as memory:
        text = Agent(memory).ask("Hello, my name is Priya.", user="priya", session="first").text
        return [message.text for message in memory.user("priya").messages("first")][1:] == [text], text


def streaming(store: str) -> Result:
    with Memory(store) as memory:
        stream = Agent(memory).stream("Name three kinds of fruit.", user="streamer")
        pieces = list(stream)
    return len(pieces) > 3 and "".join(pieces) == str(stream.reply), f"{len(pieces)} pieces: {stream.reply}"


def memory_across_a_restart(store: str) -> Result:
    """A new process, new sessions, and a stranger as the control."""
    script = (
        "import json, sys, jiyi; agent = jiyi.Agent(jiyi.Memory(sys.argv[1]));"
        f"print(json.dumps([[agent.ask({QUESTION!r}, user, f's{{n}}', incognito=True).text for n in range({TRIES})]"
        " for user in ('priya', 'stranger')]))"
    )
    answers = json.loads(subprocess.run([sys.executable, "-c", script, store], capture_output=True, check=True).stdout)
    own, strangers = (sum("Priya" in answer for answer in some) for some in answers)
    return (
        own > TRIES // 2 and not strangers,
        f"named {own} of {TRIES} times; to a stranger, {strangers}: {answers[0][0]}",
    )


def overflow(store: str) -> Result:
    with Memory(store) as memory:
        lines = (f"Shelf {n} holds {n * 37} jars, {n * 11} tins and {n * 5} sacks. " * 20 for n in range(8))
        memory.user("hoarder").add([{"role": "user", "content": line} for line in lines])
        reply = Agent(memory).ask("Say hello.", user="hoarder")
    return bool(reply.text) and any("too long" in warning for warning in reply.warnings), f"{reply.warnings}"


def a_useless_review(store: str) -> Result:
    """Whatever so small a model writes for a summary and facts, the archive and the facts stay right."""
    said = ["My name is Omar.", "I live in Leeds.", "Hello.", "Name a colour.", "Name a bird.", "Thanks.", "Bye."]
    with Memory(store) as memory:
        agent, user = Agent(memory), memory.user("omar")
        for text in said:
            agent.ask(text, user="omar")
        memory.flush()
        kept = [message.text for message in user.messages() if message.role == "user"]
        right = kept == said and user.profile() == {"name": "Omar", "city": "Leeds"} and len(user.facts()) == 2
        return right, f"summary: {user.context('', 'default').summary!r}"


def the_compatible_endpoint(store: str) -> Result:
    key = os.urandom(16).hex()
    command = [sys.executable, "-m", "jiyi", "serve", "--store", store]
    with _serving(command, {"JIYI_API_KEY": key}) as url:
        client = OpenAI(base_url=f"{url}/v1", api_key=key)
        name = client.models.list().data[0].id
        answers = []
        for number in range(TRIES):
            chunks = client.chat.completions.create(
                model=name,
                user="priya",
                messages=[{"role": "user", "content": QUESTION}],
                temperature=0.2,
                stream=True,
                extra_headers={"X-Jiyi-Session": f"served-{number}"},
            )
            answers.append("".join(chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices))
    named = sum("Priya" in answer for answer in answers)
    return named > TRIES // 2, f"named {named} of {TRIES} times: {answers[0]}"


@contextmanager
def _serving(command: list[str], environment: dict[str, str]) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url, quiet = f"http://127.0.0.1:{port}", subprocess.DEVNULL
    with subprocess.Popen(
        [*command, "--port", str(port)], env=os.environ | environment, stdout=quiet, stderr=quiet
    ) as server:
        try:
            while not _is_up(url):
                if server.poll() is not None:
                    sys.exit(f"{' '.join(command)} ended with status {server.returncode}.")
                time.sleep(0.2)
            yield url
        finally:
            server.terminate()


def _is_up(url: str) -> bool:
    try:
        return httpx.get(f"{url}/health", trust_env=False).is_success
    except httpx.TransportError:
        return False


@contextmanager
def _model(name: str, *options: str) -> Iterator[None]:
    """Serve it, and name it in the environment."""
    if not (llama := shutil.which("llama-server")):
        sys.exit("llama-server is not on the PATH. Install llama.cpp; conda-forge has it as 'llama.cpp=*=cpu*'.")
    with _serving([llama, "-m", str(gguf_file(name)), "-c", str(CONTEXT), "-np", "1", *options], {}) as url:
        os.environ.update(MODEL_BASE_URL=f"{url}/v1", MODEL_NAME="smollm2", OPENAI_API_KEY="", JIYI_EMBEDDINGS="none")
        os.environ.update(JIYI_MODEL_TIMEOUT="600", JIYI_TIME_ZONE="UTC")
        yield


def _told(name: str, passed: bool, said: str) -> bool:
    print("PASS" if passed else "FAIL", name, "-", " ".join(said.split())[:300], flush=True)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["checks", "tuning", "held_out"], help="the checks, or one set of messages")
    only = parser.parse_args().only
    checks: list[Callable[[str], Result]] = [
        chat,
        streaming,
        memory_across_a_restart,
        overflow,
        a_useless_review,
        the_compatible_endpoint,
    ]
    passed = []
    if only in (None, "checks"):
        with _model(TINY, "-n", "48"), TemporaryDirectory() as store:
            passed += [_told(check.__name__, *check(store)) for check in checks]
    if only != "checks":
        with _model(SMALL, "-n", "32", "--seed", "1"):
            passed.append(_told("plain_messages", *plain_messages(only or "held_out")))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
