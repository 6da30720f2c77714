"""The addresses by which people can reach this server."""

import ipaddress
from pathlib import Path

import psutil

from leaklab.settings import Settings

EVERY_INTERFACE = ("0.0.0.0", "::", "")
VIRTUAL_INTERFACES = ("docker", "br-", "veth", "virbr", "vmnet", "vbox")


def in_container() -> bool:
    return any(Path(marker).exists() for marker in ("/.dockerenv", "/run/.containerenv"))


def is_local(host: str) -> bool:
    """Only this computer can open such an address."""
    try:
        address = ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def address(settings: Settings, host: str, port: int) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{port}{settings.root_path}"


def network_addresses(settings: Settings, port: int) -> list[str]:
    """Where other devices can find the lab. Inside a container only the `public_url` setting can know that."""
    if settings.public_url:
        return [settings.public_url]
    if settings.host not in EVERY_INTERFACE:
        return [] if is_local(settings.host) else [address(settings, settings.host, port)]
    if in_container():
        return []
    return [
        address(settings, entry.address, port)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if entry.family.name == "AF_INET"
        and not name.startswith(VIRTUAL_INTERFACES)
        and not is_local(entry.address)
        and not ipaddress.ip_address(entry.address).is_link_local
    ]


def welcome(settings: Settings, port: int) -> str:
    everywhere = settings.host in EVERY_INTERFACE
    own = address(settings, "localhost" if everywhere else settings.host, port)
    if others := network_addresses(settings, port):
        reach = f"Other devices open {' or '.join(f'{other}/' for other in others)}"
    elif everywhere:
        reach = (
            f"Other devices open {address(settings, 'THIS-COMPUTER', port)}/, with this computer's network address. "
            "Set LEAKLAB_PUBLIC_URL to that, and class rooms will show it in their QR codes."
        )
    else:
        reach = "Only this computer can open it. To let other devices in, start it with --host 0.0.0.0."
    return f"Leak Lab is ready at {own}/\n{reach}"
