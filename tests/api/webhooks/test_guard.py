"""The guard alone, with a resolver that looks nothing up. Nothing here opens a connection."""

import asyncio
import socket

import pytest

from api.webhooks.guard import Guard, parse
from models.errors import Invalid

URL = "https://hooks.test/done"


def permitted(*addresses, allow=(), url=URL):
    guard = Guard(allow, lambda host: list(addresses))
    return [str(address) for address in asyncio.run(guard.addresses(parse(url)))]


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "127.8.9.10", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1"),
        *("169.254.1.1", "100.64.0.1", "192.0.0.100", "224.0.1.1", "255.255.255.255"),
        *("::1", "::", "fe80::1", "fd12::1", "fec0::1", "ff0e::1"),
        *("::ffff:127.0.0.1", "::ffff:10.0.0.1", "::127.0.0.1", "64:ff9b::10.0.0.1"),
        *("2002:7f00:1::", "2001:0:1::1"),
    ],
)
def test_a_name_for_an_address_that_is_not_public_is_refused(address):
    with pytest.raises(Invalid, match="DITHER_WEBHOOK_ALLOW") as refusal:
        permitted(address)
    assert refusal.value.problems[0].pointer == "/webhook/url"
    assert address not in str(refusal.value)


@pytest.mark.parametrize("address", ["45.1.2.3", "2a00:1:2::3", "64:ff9b::2d01:203"])
def test_a_public_address_passes(address):
    assert permitted(address) == [address]


def test_only_the_permitted_addresses_of_a_name_are_kept():
    assert permitted("10.0.0.1", "45.1.2.3") == ["45.1.2.3"]


@pytest.mark.parametrize("url", ["http://127.0.0.1/", "http://[::1]/", "http://a.test@127.0.0.1/"])
def test_an_address_in_the_url_is_judged_as_it_stands(url):
    with pytest.raises(Invalid, match="loopback"):
        permitted("45.1.2.3", url=url)


@pytest.mark.parametrize("entry", ["10.0.0.7", "10.0.0.0/24", "hooks.test", "Hooks.Test."])
def test_the_allow_list_takes_hosts_addresses_and_networks(entry):
    assert permitted("10.0.0.7", allow=[entry]) == ["10.0.0.7"]


@pytest.mark.parametrize("entry", ["10.0.1.0/24", "test", "ooks.test", "::/0"])
def test_the_allow_list_opens_nothing_else(entry):
    with pytest.raises(Invalid):
        permitted("10.0.0.7", allow=[entry])


@pytest.mark.parametrize(
    "url",
    ["", "hooks.test", "file:///a", "ftp://a.test", "http://", "http://a.test:99999", "http://a\n"],
)
def test_only_http_urls_are_taken(url):
    with pytest.raises(Invalid, match="Expected a URL"):
        parse(url)


def test_a_failed_lookup_does_not_refuse_a_job():
    asked = []

    def resolver(host):
        asked.append(host)
        raise socket.gaierror

    assert asyncio.run(Guard([], resolver).problems(URL)) == []
    assert asked == ["hooks.test"]
