"""Gives the files of the monitoring folder, and writes them where the user's own changes may be."""

import json
from collections.abc import Mapping
from pathlib import Path

from farm.config.servers import is_loopback

COMPOSE_FILE = "docker-compose.yml"
PROMETHEUS_CONFIG = "prometheus/prometheus.yml"

_HERE = Path(__file__).resolve().parent
_PACKAGE = _HERE.parents[1]
_ALERTMANAGERS = "prometheus/alertmanagers.yml"
_SHIPPED = (
    PROMETHEUS_CONFIG,
    "prometheus/alerts.yml",
    # Each by name, since a checkout's user keeps a secret beside them.
    "alertmanager/discord.yml",
    "alertmanager/slack.yml",
    "alertmanager/messages.tmpl",
    "grafana/provisioning/*/*.yml",
    "grafana/dashboards/*.json",
)


def stack_files(name: str, metrics: tuple[str, int], *, desktop: bool) -> dict[str, str]:
    """Each file's path and text, to watch the farm `name` from Docker Desktop or from Docker Engine."""
    packaged = _PACKAGE / "dashboards"
    shipped = packaged if packaged.is_dir() else _PACKAGE.parent / "dashboards"
    files = {
        path.relative_to(shipped).as_posix(): path.read_text(encoding="utf-8")
        for pattern in _SHIPPED
        for path in sorted(shipped.glob(pattern))
    }
    compose = _HERE / ("compose-desktop.yml" if desktop else "compose-engine.yml")
    files[COMPOSE_FILE] = compose.read_text(encoding="utf-8")

    files["alertmanager/.gitignore"] = "alertmanager.yml\n"
    alertmanagers = (shipped / _ALERTMANAGERS).read_text(encoding="utf-8")
    files[_ALERTMANAGERS] = alertmanagers.replace('"alertmanager:', '"127.0.0.1:')
    if desktop:
        files["desktop-alertmanagers.yml"] = alertmanagers

    host, port = metrics
    if host == "0.0.0.0":  # noqa: S104 - a farm that listens everywhere is reached on loopback
        host = "127.0.0.1"
    files["prometheus/targets.yml"] = _targets(name, host, port)
    if desktop:
        from_container = "host.docker.internal" if is_loopback(host) else host
        files["desktop-targets.yml"] = _targets(name, from_container, port)
    return files


def _targets(name: str, host: str, port: int) -> str:
    label = json.dumps(name, ensure_ascii=False)
    return (
        "# One entry for each farm. The dashboards tell farms apart by the label.\n"
        f'- targets: ["{host}:{port}"]\n'
        f"  labels:\n    farm: {label}\n"
    )


# Prometheus and Grafana run as users of their own, whatever the umask. No file holds a secret.
_FILE_MODE = 0o644
_FOLDER_MODE = 0o755


def differing(folder: Path, files: Mapping[str, str]) -> list[Path]:
    """The files whose text `write_files` would replace. Raises `OSError`."""
    return [
        path
        for name, text in files.items()
        if (path := folder / name).exists() and path.read_text(encoding="utf-8", errors="replace") != text
    ]


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    """Write them all, and leave anything else in `folder` alone. Raises `OSError`."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        for parent in reversed(Path(name).parents):
            if not (inner := folder / parent).is_dir():
                inner.mkdir()
                inner.chmod(_FOLDER_MODE)
        path = folder / name
        path.write_text(text, encoding="utf-8", newline="\n")
        path.chmod(_FILE_MODE)
