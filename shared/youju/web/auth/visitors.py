"""Tells the visitors of a public key apart by their network address, believing only what they cannot write."""

import contextlib
import json
import os
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from starlette.datastructures import Headers
from starlette.types import Scope

from youju.errors import SetupError

Network = IPv4Network | IPv6Network

# One household or machine gets a whole /64, and may use any address in it.
_IPV6_PREFIX = 64


def trusted_networks(entries: Sequence[str]) -> tuple[Network, ...]:
    try:
        return tuple(ip_network(entry, strict=False) for entry in entries)
    except ValueError as error:
        raise SetupError(f"YOUJU_TRUSTED_PROXIES: {error}. Write them like 127.0.0.1,10.0.0.0/8.") from None


def visitor(scope: Scope, proxies: Sequence[Network]) -> str:
    """The nearest address that is not a trusted proxy's. A proxy appends its client, so earlier ones may be forged."""
    headers = Headers(scope=scope)
    address = _address(_peer(scope, headers))
    for hop in reversed(",".join(headers.getlist("x-forwarded-for")).split(",")):
        if address is None or not any(address in network for network in proxies):
            break
        address = _address(hop)
    if isinstance(address, IPv6Address):
        return str(IPv6Network((int(address), _IPV6_PREFIX), strict=False))
    return str(address or "unknown")


def _peer(scope: Scope, headers: Headers) -> str:
    """Mangum gives API Gateway's caller as the client. Lambda Web Adapter is itself the client, and sets a header."""
    if "AWS_LAMBDA_FUNCTION_NAME" in os.environ and "aws.event" not in scope:
        with contextlib.suppress(ValueError, LookupError, TypeError):
            return str(json.loads(headers.getlist("x-amzn-request-context")[-1])["identity"]["sourceIp"])
    return str(scope["client"][0]) if scope.get("client") else ""


def _address(text: str) -> IPv4Address | IPv6Address | None:
    """Some proxies add the port."""
    text = text.strip()
    for host in (text, text.rpartition(":")[0]):
        with contextlib.suppress(ValueError):
            address = ip_address(host.strip("[]"))
            return getattr(address, "ipv4_mapped", None) or address
    return None
