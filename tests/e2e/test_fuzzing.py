import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.support.service import bearer
from tests.support.shop import stock
from youju.db.keys import Keys

FETCHING = ("add_connector", "spring_import", "connect_llm", "list_served_models", "try_llm")
"""These would fetch a generated address, which may be someone's. Their own tests cover their input."""


@pytest.mark.fuzzing
@pytest.mark.timeout(900)
def test_no_generated_request_causes_a_server_error(serve, make_runtime, model_server, database, tmp_path, log_lines):
    url = serve(make_runtime(**model_server.settings))
    # The first key that the fuzzer makes would close an open server, and it must not revoke the one that it uses.
    key = Keys(database).create("fuzzer", "admin")[0]
    left_out = (*FETCHING, "revoke_key")
    with httpx.Client(base_url=url, headers=bearer(key)) as client:
        document = stock(client).get("/openapi.json").text
    assert all(f'"operationId":"{name}_' in document for name in left_out)
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{url}/openapi.json"]
    command += ["--header", f"Authorization: Bearer {key}", "--exclude-operation-id-regex", f"^({'|'.join(left_out)})_"]
    options = (
        "--checks not_a_server_error,response_schema_conformance --phases coverage,fuzzing --seed 1 --max-examples 25"
    )
    run = subprocess.run([*command, *options.split()], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-6000:]
    # A failure inside a stream has status 200, so only the log shows it.
    assert [line for line in log_lines() if line["level"] == "error"] == []
    assert len(log_lines()) > 500
