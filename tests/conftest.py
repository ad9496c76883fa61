from hypothesis import settings

from tests.support.environment import isolate
from youju import startup

# As in every program of Youju's. The first test to run one would otherwise change this for the rest.
startup.hasten()

pytest_plugins = [f"tests.support.{name}" for name in ("aws", "cli", "models", "postgres", "service", "agent")]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


def pytest_configure(config):
    isolate()
