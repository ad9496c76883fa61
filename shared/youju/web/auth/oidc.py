"""The OpenID Connect provider, through authlib. Imported only when someone signs in."""

import hashlib
import logging
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import BaseApp, FrameworkIntegration, OAuth2Mixin, OAuthError, OpenIDMixin
from authlib.integrations.httpx_client import OAuth2Client
from joserfc.errors import JoseError

from youju import logs
from youju.access import Person
from youju.errors import ProviderUnavailableError, SetupError
from youju.settings import Settings
from youju.text.names import storable
from youju.web.auth.membership import lower_case

_GOOGLE = "https://accounts.google.com"
_GROUP_CLAIMS = ("groups", "cognito:groups")
# A callback makes up to four calls within one request's deadline.
_CALL_SECONDS = 6


@dataclass(frozen=True, slots=True)
class Attempt:
    """One try at signing in. Its three values derive from a secret in the browser's cookie, so any instance can
    finish it, and none of them reveals another.
    """

    secret: str = field(default_factory=lambda: secrets.token_hex(32))

    @property
    def state(self) -> str:
        return self._derived("state")

    @property
    def nonce(self) -> str:
        return self._derived("nonce")

    @property
    def verifier(self) -> str:
        return self._derived("verifier")

    def _derived(self, purpose: str) -> str:
        return hashlib.sha256(f"{purpose} {self.secret}".encode()).hexdigest()


class _Client(OAuth2Mixin[Any], OpenIDMixin, BaseApp[Any]):
    client_cls = OAuth2Client


class Provider:
    def __init__(self, settings: Settings) -> None:
        self._issuer = (settings.oidc_issuer or "").rstrip("/")
        self._group_claims = (settings.oidc_groups_claim,) if settings.oidc_groups_claim else _GROUP_CLAIMS
        self.redirect_uri = f"{(settings.public_url or '').rstrip('/')}/auth/callback"
        # Without the scope `openid` there would be no ID token to check.
        scopes = dict.fromkeys(["openid", *settings.oidc_scopes.replace(",", " ").split()])
        self._client = _Client(
            FrameworkIntegration("youju"),
            client_id=settings.oidc_client_id,
            client_secret=settings.oidc_client_secret and settings.oidc_client_secret.get_secret_value(),
            server_metadata_url=f"{self._issuer}/.well-known/openid-configuration",
            client_kwargs={"scope": " ".join(scopes), "code_challenge_method": "S256", "timeout": _CALL_SECONDS},
        )
        # authlib makes an HTTP client for each call, and each would load the root certificates anew.
        self._client.client_kwargs["verify"] = httpx2.create_ssl_context()

    def authorization_url(self, attempt: Attempt, prompt: str | None = None) -> str:
        options = {"state": attempt.state, "nonce": attempt.nonce, "code_verifier": attempt.verifier, "prompt": prompt}
        with self._explained():
            return str(self._client.create_authorization_url(self.redirect_uri, **options)["url"])

    def redeem(self, attempt: Attempt, code: str) -> tuple[Person, bool]:
        """The person whom the provider vouches for, once the ID token has passed every check.

        Also whether their groups were left out, which Entra does for someone who is in too many.
        """
        with self._explained():
            token = self._token(attempt, code)
            # Google may leave out the scheme.
            issuers: Any = {"iss": {"values": [_GOOGLE, "accounts.google.com"]}} if self._issuer == _GOOGLE else None
            if (claims := self._client.parse_id_token(token, attempt.nonce, issuers)) is None:
                raise OAuthError("no ID token")
            left_out = bool(claims.get("hasgroups")) or "groups" in (claims.get("_claim_names") or ())
            return person_from(self._issuer, self._completed(token, claims), self._group_claims), left_out

    def check(self) -> None:
        """Try all that can be tried with nobody there. A made-up code shows whether the client is recognised."""
        with self._explained():
            self._client.fetch_jwk_set()
            try:
                self._token(Attempt(), "youju-doctor")
            except OAuthError as error:
                if error.error in ("invalid_client", "unauthorized_client"):
                    raise SetupError(
                        f"The provider does not accept this client ({error.error}). "
                        "Check YOUJU_OIDC_CLIENT_ID and YOUJU_OIDC_CLIENT_SECRET."
                    ) from None

    def _token(self, attempt: Attempt, code: str) -> dict[str, Any]:
        methods = self._client.load_server_metadata().get("token_endpoint_auth_methods_supported") or ()
        if self._client.client_secret and "client_secret_post" in methods and "client_secret_basic" not in methods:
            self._client.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
        return self._client.fetch_access_token(self.redirect_uri, code=code, code_verifier=attempt.verifier)

    def _completed(self, token: dict[str, Any], claims: Mapping[str, Any]) -> Mapping[str, Any]:
        """Some providers tell the address or the groups only at the userinfo endpoint."""
        complete = "email_verified" in claims and any(name in claims for name in self._group_claims)
        if complete or "userinfo_endpoint" not in self._client.server_metadata:
            return claims
        more = self._client.userinfo(token={**token, "userinfo": claims})
        # An address and the word that it is verified count only if they come from the same place.
        source = claims if "email_verified" in claims or "email" not in more else more
        return {**more, **claims, "email": source.get("email"), "email_verified": source.get("email_verified")}

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (httpx2.HTTPError, AuthlibBaseError, JoseError, ValueError, LookupError, RuntimeError) as error:
            logs.event("sign_in_provider_failed", logging.WARNING, reason=(reason := _reason(error)))
            raise ProviderUnavailableError(
                f"Signing in with {self._issuer} failed: {reason}. "
                "If it fails again, check YOUJU_OIDC_ISSUER and the client's settings with `youju doctor`."
            ) from error


def person_from(issuer: str, claims: Mapping[str, Any], group_claims: tuple[str, ...] = _GROUP_CLAIMS) -> Person:
    """People are told apart by issuer and subject, since an address can pass to someone else."""
    subject, address = storable(str(claims["sub"])), claims.get("email")
    email = lower_case(storable(address)) if isinstance(address, str) else ""
    # Cognito sends a string.
    verified = claims.get("email_verified") is True or claims.get("email_verified") == "true"
    if issuer == _GOOGLE and not (claims.get("hd") or email.endswith("@gmail.com")):
        verified = False  # A private account keeps a company's address after its owner has left.
    listed = next((claims[name] for name in group_claims if name in claims), None)
    groups = [listed] if isinstance(listed, str) else listed if isinstance(listed, list) else []
    return Person(
        id=f"person_{hashlib.sha256(f'{issuer} {subject}'.encode()).hexdigest()[:32]}",
        issuer=issuer,
        email=email if verified and email.partition("@")[0] and "@" in email else None,
        name=storable(str(claims.get("name") or claims.get("preferred_username") or subject)),
        groups=tuple(storable(group) for group in groups if isinstance(group, str)),
    )


def _reason(error: Exception) -> str:
    """Without the provider's own description, which may repeat a code or a secret."""
    if isinstance(error, httpx2.HTTPStatusError):
        return f"it answered {error.response.status_code} at {error.request.url.path}"
    if isinstance(error, httpx2.HTTPError):
        return f"it could not be reached ({type(error).__name__})"
    if isinstance(error, AuthlibBaseError | JoseError):
        return f"its reply was an error or did not pass the checks ({str(error.error)[:60]})"
    return "its reply is not OpenID Connect"
