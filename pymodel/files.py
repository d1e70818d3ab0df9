"""Output files that are whole or absent."""

import os
import secrets
from collections.abc import Mapping
from pathlib import Path

PathLike = str | os.PathLike[str]


def write_files(contents: Mapping[Path, str | bytes]) -> None:
    """Write every file in full before any takes the place of an earlier one."""
    drafts = {path: path.with_name(f".lutwise-{secrets.token_hex(8)}") for path in contents}
    try:
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            drafts[path].write_bytes(content.encode() if isinstance(content, str) else content)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        for draft in drafts.values():
            if draft.exists():
                draft.unlink()
