"""Which addresses a connector may reach. Otherwise an admin key would open the server's own network."""

import socket
from collections.abc import Callable, Sequence
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

from youju.errors import InvalidRequestError

_NAT64 = IPv6Network("64:ff9b::/96")


class PrivateAddressError(InvalidRequestError):
    def __init__(self, host: str) -> None:
        super().__init__(
            f"{host} has a private or link-local address, which connectors do not fetch. "
            "If it is yours, name the host in YOUJU_SYNC_ALLOWED_HOSTS."
        )


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        if inner := ip.ipv4_mapped or ip.sixtofour or (ip in _NAT64 and IPv4Address(int(ip) % 2**32)):
            return is_public(str(inner))
        if ip.is_site_local:
            return False
    return ip.is_global and not (ip.is_multicast or ip.is_reserved)


def look_up(host: str) -> list[str]:
    return list(dict.fromkeys(str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)))


def is_allowed(host: str, port: int, allowed_hosts: Sequence[str]) -> bool:
    names = {host.lower(), host.lower().strip("[]"), f"{host.lower()}:{port}"}
    return not names.isdisjoint(name.lower() for name in allowed_hosts)


def permitted_addresses(
    host: str, port: int, allowed_hosts: Sequence[str], resolve: Callable[[str], list[str]] = look_up
) -> list[str]:
    """Connect to one of these and not to the name, which a second lookup could turn into another address."""
    addresses = resolve(host.strip("[]"))
    if not is_allowed(host, port, allowed_hosts) and not all(map(is_public, addresses)):
        raise PrivateAddressError(host)
    return addresses
