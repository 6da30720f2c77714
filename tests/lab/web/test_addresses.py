"""Which of this computer's addresses is given to phones."""

from socket import AddressFamily
from types import SimpleNamespace

import psutil
import pytest

from leaklab.lab.settings import Settings
from leaklab.lab.web import addresses
from leaklab.lab.web.default_route import read_default_route

LINUX = """Iface\tDestination\tGateway \tFlags\tRefCnt\tUse\tMetric\tMask\t\tMTU\tWindow\tIRTT
docker0\t000011AC\t00000000\t0001\t0\t0\t0\t0000FFFF\t0\t0\t0
tun0\t00000000\t0100080A\t0003\t0\t0\t0\t00000080\t0\t0\t0
wlan0\t00000000\t0101A8C0\t0003\t0\t0\t600\t00000000\t0\t0\t0
eth0\t00000000\t0101A8C0\t0003\t0\t0\t100\t00000000\t0\t0\t0
"""
WINDOWS = """Network Destination        Netmask          Gateway       Interface  Metric\r
          0.0.0.0          0.0.0.0         10.0.0.1        10.0.0.7    281\r
          0.0.0.0          0.0.0.0      192.168.1.1    192.168.1.20     35\r
        127.0.0.0        255.0.0.0         On-link        127.0.0.1    331\r
"""
MACOS = """Destination        Gateway            Flags               Netif Expire
default            link#22            UCSg                utun4
default            192.168.1.1        UGScg                 en0
127                127.0.0.1          UCS                   lo0
"""
ADAPTERS = {
    "vEthernet (WSL)": "172.20.0.1",
    "Ethernet 2": "192.168.56.1",
    "VMware Network Adapter VMnet8": "192.168.80.1",
    "Unplugged": "10.0.0.7",
    "Wi-Fi": "192.168.1.20",
    "Loopback": "127.0.0.1",
}


@pytest.mark.parametrize(
    ("platform", "table", "adapter"),
    [("linux", LINUX, "eth0"), ("win32", WINDOWS, "192.168.1.20"), ("darwin", MACOS, "en0"), ("linux", "", None)],
    ids=["linux", "windows", "macos", "offline"],
)
def test_the_default_route_is_read_from_each_systems_table(platform, table, adapter):
    assert read_default_route(table, platform) == adapter


@pytest.mark.parametrize("route", ["Wi-Fi", "192.168.1.20"])
def test_the_default_routes_address_comes_first_and_virtual_ones_last(monkeypatch, route):
    entries = {name: [SimpleNamespace(family=AddressFamily.AF_INET, address=host)] for name, host in ADAPTERS.items()}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: entries)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: {"Unplugged": SimpleNamespace(isup=False)})
    monkeypatch.setattr(addresses, "default_route", lambda: route)
    monkeypatch.setattr(addresses, "in_container", lambda: False)
    assert addresses.network_addresses(Settings(host="0.0.0.0"), 80) == [
        f"http://{host}:80" for host in ("192.168.1.20", "192.168.56.1", "172.20.0.1", "192.168.80.1")
    ]
