"""The pretrained model that turns pictures into features: DINOv2 (Oquab and others, 2023), from the extra `embed`."""

import hashlib
import json
import os
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mlabel_core.data.errors import InputError
from mlabel_core.support.arrays import Floats
from mlabel_core.support.memo import cached_property
from mlabel_core.support.progress import Progress

if TYPE_CHECKING:
    from PIL.Image import Image

NAME = "facebook/dinov2-small"
# The commit that the accuracy was measured with. A later one could change every embedding.
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
DOWNLOAD = f"the picture model {NAME} (88 MB, Apache 2.0 licence) from Hugging Face"
INSTALL = 'pip install ".[embed]"'
# Eleven of its patches. It was trained at sixteen, which take twice as long; eight lose much of the gain.
SIDE = 154

_CONFIG, _WEIGHTS = _FILES = ("config.json", "model.safetensors")
# ImageNet's, with which it was trained.
_MEAN, _SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def is_installed() -> bool:
    """Returns whether PyTorch and transformers, of the extra `embed`, are installed."""
    return all(map(find_spec, ("torch", "transformers")))


def folder_at_hand() -> Path | None:
    """Returns the folder that MLABEL_EMBED_MODEL names, or else that of an earlier download. It makes no request."""
    from huggingface_hub import try_to_load_from_cache

    if named := os.environ.get("MLABEL_EMBED_MODEL"):
        return Path(named)
    files = [try_to_load_from_cache(NAME, file, revision=REVISION) for file in _FILES]
    return Path(str(files[0])).parent if all(isinstance(file, str) for file in files) else None


def open_model(folder: str | os.PathLike[str] | None, on_progress: Progress) -> "PictureModel":
    """Returns the model in this folder, or else the usual one, which is downloaded if need be."""
    if not is_installed():
        raise InputError(f"Features from pictures need the extra mlabel[embed]. In mlabel's folder, run: {INSTALL}")
    return PictureModel(Path(folder or folder_at_hand() or _download(on_progress)).expanduser())


def _download(on_progress: Progress) -> Path:
    """Downloads the model at its pinned revision, and returns the folder that holds it."""
    from huggingface_hub import hf_hub_download

    print(f"Downloading {DOWNLOAD}. This happens once.", file=sys.stderr)
    on_progress(f"Downloading {NAME}, 88 MB", 0.0)
    try:
        paths = [hf_hub_download(NAME, file, revision=REVISION) for file in _FILES]
    except Exception as error:  # Each of its ways to download has errors of its own.
        raise InputError(
            f"Could not download {DOWNLOAD} ({type(error).__name__}). Check the connection, or put its {_CONFIG} and "
            f"{_WEIGHTS} in a folder and name that in MLABEL_EMBED_MODEL (or --embed-model FOLDER)."
        ) from error
    return Path(paths[0]).parent


class PictureModel:
    """PyTorch is loaded only once a picture needs it.

    Attributes:
        digest: of all that decides a picture's embedding.
        width: the numbers in one.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            config = json.loads((folder / _CONFIG).read_bytes())
            is_known, self.width = config["model_type"] == "dinov2", int(config["hidden_size"])
            with (folder / _WEIGHTS).open("rb") as weights:
                self.digest = hashlib.file_digest(weights, "sha256").digest() + str(SIDE).encode()
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise self._refusal() from error
        if not is_known:
            raise self._refusal()

    def __call__(self, images: Sequence["Image"]) -> Floats:
        """Returns a row for each image. Each is squeezed to a square, since a crop might cut off what was labelled."""
        import torch

        pixels = np.stack([np.asarray(image.resize((SIDE, SIDE))) for image in images])
        standard = ((pixels / 255 - _MEAN) / _SPREAD).astype(np.float32).transpose(0, 3, 1, 2)
        with torch.inference_mode():
            vectors: Floats = self._network(pixel_values=torch.from_numpy(standard)).pooler_output.numpy()
        return vectors

    @cached_property
    def _network(self) -> Any:
        """Returns the PyTorch network, which is loaded on first use."""
        from safetensors import SafetensorError
        from transformers import Dinov2Model, logging

        logging.disable_progress_bar()
        try:
            network, loaded = Dinov2Model.from_pretrained(
                self._folder, local_files_only=True, use_safetensors=True, output_loading_info=True
            )
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            raise self._refusal() from error
        if loaded["missing_keys"]:  # They would be filled in at random.
            raise self._refusal()
        return network.float().eval()

    def _refusal(self) -> InputError:
        """Returns the error for a folder that does not hold the model."""
        return InputError(f"{self._folder} does not hold a DINOv2 model. Put {NAME}'s {_CONFIG} and {_WEIGHTS} there.")
