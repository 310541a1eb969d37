"""The one address that a user gives, and the two ports that it stands for."""

import ipaddress
import re
from dataclasses import dataclass
from typing import Self

from edge.errors import InputError

_FORM = re.compile(r"tcp://(\*|[a-z0-9][a-z0-9._-]*|\[[0-9a-f:.]+\]):([0-9]{1,5})/?")


@dataclass(frozen=True, slots=True)
class Address:
    host: str
    port: int

    @classmethod
    def parse(cls, text: str, *, paired: bool) -> Self:
        found = _FORM.fullmatch(text.strip().lower())
        if not found or not 0 < int(found[2]) < 65535:
            raise InputError(text, "it is not a link address", "write it like tcp://127.0.0.1:5555")
        address = cls("127.0.0.1" if found[1] == "localhost" else found[1], int(found[2]))
        if not paired and not address.is_loopback:
            raise InputError(
                text, "beyond loopback the link needs keys", "run `grovewatch pair DIR`, then pass --keys DIR"
            )
        return address

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host.strip("[]")).is_loopback
        except ValueError:  # A name, which may point anywhere.
            return False

    @property
    def is_ipv6(self) -> bool:
        return self.host.startswith("[")

    @property
    def live(self) -> str:
        return f"tcp://{self.host}:{self.port}"

    @property
    def catch_up(self) -> str:
        return f"tcp://{self.host}:{self.port + 1}"
