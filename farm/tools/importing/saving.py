"""Replacing the config and the secrets file together, so that no failure loses anything."""

import os
import shutil
from contextlib import ExitStack
from pathlib import Path
from tempfile import mkstemp

from farm.tools.importing.destination import Destination, RefusedError, text_at
from farm.tools.importing.drafting import Draft


def save(draft: Draft, destination: Destination) -> None:
    """Raises `RefusedError` if either file was edited meanwhile, and `OSError` if one cannot be written."""
    config, secrets = destination.path.resolve(), destination.secrets_path.resolve()
    for path, text in ((config, destination.text), (secrets, destination.secrets_text)):
        if text_at(path) != text:
            raise RefusedError(f"{path}: changed during the import, so nothing was written; import again")
    with ExitStack() as leftovers:
        new_config = _staged(config, draft.config.encode(), leftovers)
        if config.exists():
            shutil.copymode(config, new_config)
        # The secrets go first, and only gain lines: killed between the two, the old config still works,
        # and the next import takes those lines up.
        with ExitStack() as undo:
            if draft.secrets != destination.secrets_text:
                old_secrets = _staged(secrets, secrets.read_bytes(), leftovers) if secrets.exists() else None
                _staged(secrets, draft.secrets.encode(), leftovers).replace(secrets)
                undo.callback(lambda: old_secrets.replace(secrets) if old_secrets else secrets.unlink())
            if draft.config != destination.text:
                new_config.replace(config)
            undo.pop_all()


def _staged(target: Path, data: bytes, leftovers: ExitStack) -> Path:
    """A complete file beside `target`, which only its owner could ever read."""
    target.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = mkstemp(dir=target.parent, prefix=f".{target.name}.")
    leftovers.callback(Path(name).unlink, missing_ok=True)
    with os.fdopen(descriptor, "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    return Path(name)
