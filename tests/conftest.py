import os

import pytest
from hypothesis import settings

pytest_plugins = ["tests.support.postgres", "tests.support.models", "tests.support.service"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


def pytest_configure(config: pytest.Config) -> None:
    """Keep the developer's own settings and AWS account out of every test and every process that one starts."""
    for name in list(os.environ):
        if name.startswith(("YOUJU_", "AWS_")):
            del os.environ[name]
    os.environ.update(
        AWS_ACCESS_KEY_ID="testing",
        AWS_SECRET_ACCESS_KEY="testing",
        AWS_DEFAULT_REGION="us-east-1",
        AWS_EC2_METADATA_DISABLED="true",
        AWS_ENDPOINT_URL="http://127.0.0.1:9",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    )
