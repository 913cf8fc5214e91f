"""The folder of weights and its manifest of hashes."""

import hashlib
import json
from pathlib import Path
from typing import Any

from streamtext.errors import ModelError

MANIFEST = "manifest.json"

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the weights inside the package; a checkout has them beside it.
BUNDLED = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parent / "models"


class ModelStore:
    def __init__(self, folder: Path = BUNDLED) -> None:
        self.folder = folder
        first = "reinstall streamtext" if folder == BUNDLED else "check the folder"
        self._remedy = f"{first}, or rebuild it with `streamtext train`"

    def manifest(self) -> dict[str, Any]:
        path = self.folder / MANIFEST
        try:
            entries = json.loads(path.read_bytes()).items()
            return {name: {**entry, "sha256": {**entry["sha256"]}} for name, entry in entries}
        except OSError as error:
            raise ModelError(f"{path}: {error.strerror}; {self._remedy}") from None
        except ValueError, TypeError, AttributeError, KeyError:
            raise ModelError(f"{path}: damaged; {self._remedy}") from None

    def read(self, filename: str) -> bytes:
        """A file's bytes, checked against the manifest."""
        path = self.folder / filename
        expected = self.manifest().get(path.stem, {}).get("sha256", {}).get(filename)
        try:
            data = path.read_bytes()
        except OSError as error:
            raise ModelError(f"{path}: {error.strerror}; {self._remedy}") from None
        if hashlib.sha256(data).hexdigest() != expected:
            raise ModelError(f"{path}: damaged, its hash is not the manifest's; {self._remedy}")
        return data

    def write(self, name: str, files: dict[str, bytes], **facts: Any) -> None:
        """Stores one model's files, given by suffix, and enters them in the manifest."""
        self.folder.mkdir(parents=True, exist_ok=True)
        manifest = self.manifest() if (self.folder / MANIFEST).exists() else {}
        hashes = {}
        for suffix, data in files.items():
            (self.folder / f"{name}{suffix}").write_bytes(data)
            hashes[f"{name}{suffix}"] = hashlib.sha256(data).hexdigest()
        manifest[name] = {**facts, "sha256": hashes}
        text = json.dumps(manifest, indent=2, sort_keys=True, ensure_ascii=False)
        (self.folder / MANIFEST).write_text(text + "\n", encoding="utf-8")
