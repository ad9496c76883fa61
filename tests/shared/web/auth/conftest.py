from tests.support.oidc import provider, team

__all__ = ["provider", "team"]
