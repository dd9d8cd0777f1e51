import pytest
import schemathesis
from hypothesis import Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

from jiyi import Agent, Memory, Settings
from tests.server.serving import ADMIN, ok, serving

CHECKS = [schemathesis.checks.not_a_server_error, content_type_conformance, response_schema_conformance]


@pytest.mark.parametrize("mode", list(GenerationMode))
def test_no_request_made_from_the_openapi_document_gets_a_500_or_an_undocumented_reply(tmp_path, mode):
    memory = Memory(tmp_path / "store", settings=Settings(rate_limit=0, embeddings="none"))
    with serving(Agent(memory, tools=[])) as served:
        schema = schemathesis.openapi.from_dict(ok(served.admin.get("/openapi.json")))
        statuses = []
        for found in schema.get_all_operations():
            operation = found.ok()
            if mode.is_negative and not (list(operation.iter_parameters()) or operation.body):
                continue
            ok(served.admin.post("/api/chat", json={"text": "I live in Leeds."}))

            @settings(max_examples=10, phases=[Phase.generate])
            @given(operation.as_strategy(generation_mode=mode))
            def send(case):
                headers = {"Authorization": f"Bearer {ADMIN}"}
                statuses.append(case.call_and_validate(served.url, headers=headers, checks=CHECKS).status_code)

            send()
    assert statuses.count(422 if mode.is_negative else 200) > 50
