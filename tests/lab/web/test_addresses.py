"""Which of this computer's addresses is given to phones."""

from socket import AddressFamily
from types import SimpleNamespace

import psutil

from leaklab.lab.settings import Settings
from leaklab.lab.web import addresses

ADAPTERS = {
    "vEthernet (WSL)": "172.20.0.1",
    "Ethernet 2": "192.168.56.1",
    "VMware Network Adapter VMnet8": "192.168.80.1",
    "Unplugged": "10.0.0.7",
    "Wi-Fi": "192.168.1.20",
    "Loopback": "127.0.0.1",
}
RECEIVED = {"vEthernet (WSL)": 9_000_000, "Ethernet 2": 0, "Wi-Fi": 5_000_000}


def test_the_busiest_real_adapter_comes_first_and_virtual_ones_last(monkeypatch):
    entries = {name: [SimpleNamespace(family=AddressFamily.AF_INET, address=host)] for name, host in ADAPTERS.items()}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: entries)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: {"Unplugged": SimpleNamespace(isup=False)})
    counters = {name: SimpleNamespace(bytes_recv=count) for name, count in RECEIVED.items()}
    monkeypatch.setattr(psutil, "net_io_counters", lambda pernic: counters)
    monkeypatch.setattr(addresses, "in_container", lambda: False)
    assert addresses.network_addresses(Settings(host="0.0.0.0"), 80) == [
        f"http://{host}:80" for host in ("192.168.1.20", "192.168.56.1", "172.20.0.1", "192.168.80.1")
    ]
