import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.support.shop import stock


@pytest.mark.fuzzing
@pytest.mark.timeout(900)
def test_no_generated_request_causes_a_server_error(serve, make_runtime, model_server, tmp_path, log_lines):
    url = serve(make_runtime(**model_server.settings))
    with httpx.Client(base_url=url) as client:
        stock(client)
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{url}/openapi.json"]
    options = (
        "--checks not_a_server_error,response_schema_conformance --phases coverage,fuzzing --seed 1 --max-examples 25"
    )
    run = subprocess.run([*command, *options.split()], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-6000:]
    # A failure inside a stream has status 200, so only the log shows it.
    assert [line for line in log_lines() if line["level"] == "error"] == []
    assert len(log_lines()) > 500
