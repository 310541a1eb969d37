"""How the crew's phones get in: an address with a token, as a QR code."""

import ipaddress
import secrets
from dataclasses import dataclass
from typing import Self

import ifaddr
import segno


@dataclass(frozen=True)
class Invitation:
    token: str
    port: int

    @classmethod
    def to_port(cls, port: int) -> Self:
        return cls(secrets.token_urlsafe(16), port)

    def url(self, host: str) -> str:
        return f"http://{host}:{self.port}/?token={self.token}"

    def codes(self) -> list[tuple[str, str, segno.QRCode]]:
        """(network, address of the page, code) for each network that this computer is on now."""
        hosts = ((adapter.nice_name, ip.ip) for adapter in ifaddr.get_adapters() for ip in adapter.ips)
        return [
            (network, self.url(host), segno.make(self.url(host), micro=False))
            for network, host in hosts
            if isinstance(host, str) and not ipaddress.ip_address(host).is_loopback  # IPv6 comes as a tuple.
        ]
