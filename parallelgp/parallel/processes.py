"""Naming a process so that another can tell whether it still lives."""

from pathlib import Path


def process_table() -> str | None:
    """Equal for two processes only if they see the same pids. None where there is no /proc."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot} {Path('/proc/self/ns/pid').readlink()}"
    except OSError:
        return None


def birth_of(pid: int) -> str | None:
    """When a living process began, which tells it from a later one with its pid."""
    try:
        state, *fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except (OSError, ValueError):
        return None
    return None if state in (b"Z", b"X") else fields[18].decode()
