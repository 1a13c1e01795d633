"""Makes sure that a MAPDL which was asked for a secure transport really has one."""

import shlex
from ipaddress import ip_address

import psutil

FIRST_SECURE_RELEASE = 242
REMEDY = (
    "A secure transport needs 2024 R2 SP05, 2025 R1 SP04, 2025 R2 SP03, or 2026 R1 or later. "
    "Install one of those, or set `batch`"
)
# These choose who can reach MAPDL and which files it writes.
RESERVED = {"-transport", "-allowremote", "-grpc", "-port", "-dir", "-j", "-i", "-o", "-b"}


def check_switches(switches: str) -> None:
    if reserved := RESERVED.intersection(shlex.split(switches.lower())):
        raise ValueError(
            f"PYMAPDL_ADDITIONAL_SWITCHES holds {min(reserved)}, which is for aeroloop's settings "
            "to choose. Take it out"
        )


def check_release(executable: str, transport: str) -> None:
    """The path tells the release but not the service pack, which is left to `check_port`."""
    from ansys.tools.common.path import version_from_path

    try:
        release = version_from_path("mapdl", executable)
    except RuntimeError:
        return
    if transport != "insecure" and release < FIRST_SECURE_RELEASE:
        raise ValueError(f"this MAPDL is 20{release // 10} R{release % 10}. {REMEDY}")


def check_port(port: int, transport: str) -> None:
    """Without its service pack, MAPDL opens its port to the network whatever it was asked for."""
    if transport == "insecure":
        return
    for connection in psutil.net_connections("tcp"):
        if connection.status != psutil.CONN_LISTEN or not (address := connection.laddr):
            continue
        if address.port == port and (transport == "uds" or not _is_loopback(address.ip)):
            raise ValueError(f"this MAPDL opened port {port} without authentication. {REMEDY}")


def _is_loopback(ip: str) -> bool:
    return ip_address(ip.removeprefix("::ffff:")).is_loopback
