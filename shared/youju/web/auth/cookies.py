"""The cookies of sign-in. Their path and safety come from the public address, since a proxy hides both."""

from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import Response

from youju.access import web_origin
from youju.errors import ForbiddenError
from youju.settings import Settings

SIGN_IN = "sign_in"


class Cookies:
    def __init__(self, settings: Settings) -> None:
        self.home = (settings.public_url or "").rstrip("/")
        self._path = urlsplit(self.home).path or "/"
        self._secure = self.home.startswith("https:")
        # A browser lets no other host of the domain set a cookie with this prefix.
        self._prefix = "__Host-youju_" if self._secure and self._path == "/" else "youju_"

    def of(self, request: Request) -> dict[str, str]:
        """Youju's own cookies, the oldest first."""
        return {
            name.removeprefix(self._prefix): value
            for name, value in request.cookies.items()
            if name.startswith(self._prefix)
        }

    def set(self, response: Response, name: str, value: str, seconds: int) -> None:
        # Lax, because the way back from the provider is a navigation from another site.
        response.set_cookie(
            self._prefix + name, value, seconds, path=self._path, secure=self._secure, httponly=True, samesite="lax"
        )

    def delete(self, response: Response, name: str) -> None:
        self.set(response, name, "", 0)

    def require_own_page(self, request: Request) -> None:
        """A browser also sends the cookie with what a neighbouring site's page requests, and with any site's links."""
        origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
        own = web_origin(self.home)
        # Over plain HTTP there is no Sec-Fetch-Site, and a link sends no Origin.
        linked_from = request.headers.get("referer") if origin is None and site is None else None
        if (
            origin not in (None, own)
            or site not in (None, "same-origin", "none")
            or not f"{linked_from or own}/".startswith(f"{own}/")
        ):
            raise ForbiddenError(f"A sign-in counts only on Youju's own page, at {self.home}. Elsewhere, use a key.")
