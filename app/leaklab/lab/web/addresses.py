"""The addresses by which people can reach this server."""

import ipaddress
import re
import shlex
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from leaklab.lab.settings import Settings

EVERY_INTERFACE = ("0.0.0.0", "::", "")
VIRTUAL_ADAPTER = re.compile(r"^(docker|br-|veth|virbr|bridge|u?tun|tap|wg)|vmnet|vmware|vbox|virtualbox|wsl", re.I)


def in_container() -> bool:
    return any(Path(marker).exists() for marker in ("/.dockerenv", "/run/.containerenv"))


def is_local(host: str) -> bool:
    """Only this computer can open such an address."""
    try:
        address = ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def is_open_to_others(settings: Settings) -> bool:
    """By its host, by a public address, or by the prefix that a proxy gives it."""
    is_public = settings.public_url and not is_local(urlsplit(settings.public_url).hostname or "")
    return bool(settings.host in EVERY_INTERFACE or not is_local(settings.host) or is_public or settings.root_path)


def address(settings: Settings, host: str, port: int) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{port}{settings.root_path}"


def network_addresses(settings: Settings, port: int) -> list[str]:
    """Where other devices may find the lab, the likeliest first. In a container only `public_url` can say."""
    if settings.public_url:
        return [settings.public_url]
    if settings.host not in EVERY_INTERFACE:
        return [] if is_local(settings.host) else [address(settings, settings.host, port)]
    if in_container():
        return []
    return [address(settings, host, port) for host in _own_hosts()]


def _own_hosts() -> list[str]:
    """The likeliest first: real adapters before those of virtual machines and VPNs, and the busier of two first."""
    down = {name for name, state in psutil.net_if_stats().items() if not state.isup}
    adapters = {
        entry.address: name
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if entry.family.name == "AF_INET"
        and name not in down
        and not is_local(entry.address)
        and not ipaddress.ip_address(entry.address).is_link_local
    }
    received = {name: counts.bytes_recv for name, counts in psutil.net_io_counters(pernic=True).items()}

    def rank(host: str) -> tuple[bool, int]:
        return bool(VIRTUAL_ADAPTER.search(adapters[host])), -received.get(adapters[host], 0)

    return sorted(adapters, key=rank)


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
    if is_open_to_others(settings) and not settings.room_key:
        service = "lab1" if settings.database_url else "leaklab"
        command = f"docker compose exec {service} leaklab store key" if in_container() else "leaklab store key"
        place = "" if in_container() or settings.database_url else f" --data-dir {shlex.quote(str(settings.data_dir))}"
        reach += f"\nTeaching needs a key, which a teacher types once. Print it with: {command}{place}"
    return f"Leak Lab is ready at {own}/\n{reach}"
