"""Finds and loads PaddlePaddle's PP-OCR models, in their ONNX form."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import yaml
lazy import huggingface_hub

from streamtext.errors import ModelError
from streamtext.nets.openvino_runtime import OpenVinoNetwork

REPOSITORIES = {
    "detector": "PaddlePaddle/PP-OCRv6_small_det_onnx",
    "reader": "PaddlePaddle/PP-OCRv6_small_rec_onnx",
}
OUTPUT_RANKS = {"detector": 4, "reader": 3}
FILES = ("inference.onnx", "inference.yml")
YAML_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)  # an alphabet has thousands of rows


@dataclass(frozen=True)
class PpocrModel:
    path: Path
    network: OpenVinoNetwork

    def alphabet(self) -> list[str]:
        """From the .yml beside the model, or else from the model's own metadata."""
        config = self.path.with_suffix(".yml")
        if config.exists():
            try:
                listed = yaml.load(config.read_bytes(), YAML_LOADER)["PostProcess"][
                    "character_dict"
                ]
                return [str(character) for character in listed]
            except OSError, yaml.YAMLError, LookupError, TypeError:
                raise ModelError(f"{config}: no readable PostProcess.character_dict") from None
        if "character" not in self.network.metadata:
            raise ModelError(f"{self.path}: no alphabet, in its metadata or in {config.name}")
        return self.network.metadata["character"].removesuffix("\n").split("\n")


def _download(repository: str, role: str) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

    def fetch(offline: bool) -> Path:
        paths = [
            huggingface_hub.hf_hub_download(repository, name, local_files_only=offline)
            for name in FILES
        ]
        return Path(paths[0])

    with suppress(OSError):  # once fetched, it needs no network
        return fetch(offline=True)
    try:
        return fetch(offline=False)
    except Exception as error:  # the hub's and its HTTP client's errors share no other base
        raise ModelError(
            f"cannot download {repository} ({type(error).__name__}); put {' and '.join(FILES)} "
            f"from https://huggingface.co/{repository} in a folder, and give --{role} ppocr:FOLDER"
        ) from None


def _locate(name: str, role: str) -> Path:
    path = Path(name).expanduser()
    if path.is_dir():
        return path / FILES[0]
    is_repository = re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) and path.suffix != ".onnx"
    return _download(name, role) if is_repository else path


@lru_cache(maxsize=4)
def load(choice: str, role: str, workers: int) -> PpocrModel:
    """`choice` is `ppocr`, or `ppocr:` and a repository, a folder or a file."""
    path = _locate(choice.partition(":")[2] or REPOSITORIES[role], role)
    try:
        network = OpenVinoNetwork(path.read_bytes(), workers)
        network.compiled.result()
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from None
    except RuntimeError:
        raise ModelError(f"{path}: damaged, or not an ONNX model") from None
    if network.output_rank != OUTPUT_RANKS[role]:
        raise ModelError(f"{path}: not a PP-OCR {role}")
    return PpocrModel(path, network)
