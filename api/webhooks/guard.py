"""Which addresses a webhook may reach."""

import socket
from collections.abc import Callable, Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from math import inf

import anyio
import httpx

from models.errors import Invalid, Problem

Address = IPv4Address | IPv6Address
Resolver = Callable[[str], list[str]]

POINTER = "/webhook/url"
LOOKUP_SECONDS = 3
GLOBAL_UNICAST = IPv6Network("2000::/3")
NAT64 = IPv6Network("64:ff9b::/96")
# Some Python releases call these global: protocol assignments, and IPv4 tunnelled in IPv6.
RESERVED = (IPv4Network("192.0.0.0/24"), IPv6Network("2002::/16"))


class Unresolved(Exception):
    """The host has no address at the moment."""


def system_resolver(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


class Guard:
    """Lets through public addresses, and the hosts and networks in `allow`."""

    def __init__(self, allow: Iterable[str], resolver: Resolver = system_resolver) -> None:
        self._resolver = resolver
        self._hosts: set[str] = set()
        self._networks: list[IPv4Network | IPv6Network] = []
        for entry in allow:
            try:
                self._networks.append(ip_network(entry, strict=False))
            except ValueError:
                self._hosts.add(entry.lower().rstrip("."))
        # A slow name server must not use up the threads that serve requests.
        self._lookups = anyio.CapacityLimiter(inf)

    async def problems(self, url: str) -> list[Problem]:
        """What is wrong with a URL at submission."""
        try:
            # A name server's bad moment is no reason to refuse a job.
            with suppress(Unresolved):
                await self.addresses(parse(url))
        except Invalid as error:
            return error.problems
        return []

    async def addresses(self, url: httpx.URL) -> list[Address]:
        """The permitted addresses of `url`. Connect to these, never to the name."""
        host = url.raw_host.decode().rstrip(".")
        found = await self._resolve(host)
        if host in self._hosts:
            return found
        if permitted := [address for address in found if self._permits(address)]:
            return permitted
        raise Invalid.at(
            POINTER,
            f"{url.host!r} is a private, loopback or link-local address. "
            "Use a public one, or add it to DITHER_WEBHOOK_ALLOW.",
        )

    def _permits(self, address: Address) -> bool:
        address = _unwrapped(address)
        return _is_public(address) or any(address in network for network in self._networks)

    async def _resolve(self, host: str) -> list[Address]:
        try:
            return [ip_address(host)]
        except ValueError:
            pass
        try:
            with anyio.fail_after(LOOKUP_SECONDS):
                found = await anyio.to_thread.run_sync(
                    self._resolver, host, abandon_on_cancel=True, limiter=self._lookups
                )
        except (OSError, UnicodeError) as error:
            raise Unresolved(f"{host!r} has no address.") from error
        return [ip_address(address) for address in found]


def parse(url: str) -> httpx.URL:
    try:
        parsed = httpx.URL(url)
        if parsed.scheme in ("http", "https") and parsed.host and 0 <= (parsed.port or 0) < 2**16:
            return parsed
    except httpx.InvalidURL, UnicodeError:
        pass
    raise Invalid.at(POINTER, f"Expected a URL such as 'https://example.com/hook'; got {url!r}.")


def _unwrapped(address: Address) -> Address:
    """The IPv4 address that an IPv6 one stands for, if any."""
    if isinstance(address, IPv6Address) and (address.ipv4_mapped or address in NAT64):
        return IPv4Address(address.packed[-4:])
    return address


def _is_public(address: Address) -> bool:
    return (
        address.is_global
        and not address.is_multicast
        and (address.version == 4 or address in GLOBAL_UNICAST)
        and not any(address in network for network in RESERVED)
    )
