import json
import shutil

import numpy as np
import pytest
import torch

from streamtext.nets.alphabet import ALPHABET_0_1, alphabet_of
from streamtext.nets.networks import Reader
from streamtext.nets.store import BUNDLED, ModelStore
from streamtext.nets.torch_runtime import load_network
from streamtext.train.export import export
from streamtext.train.material import Material
from tests.support import picture, write_picture


@pytest.fixture(scope="session")
def models_0_1(tmp_path_factory):
    """A folder in the format of version 0.1, whose reader is the bundled one cut down."""
    folder = shutil.copytree(BUNDLED, tmp_path_factory.mktemp("old") / "models")
    store = ModelStore(folder)
    rows = [0, *(alphabet_of(store).index(character) + 1 for character in ALPHABET_0_1)]
    state = load_network(store, "reader").state_dict()
    state |= {key: state[key][rows] for key in ("head.weight", "head.bias")}
    reader = Reader(len(rows))
    reader.load_state_dict(state)
    for part in Reader.GROWN:
        setattr(reader, part, torch.nn.Identity())
    crops = torch.from_numpy(picture("Exit 42", size=(160, 32)))[None]
    export(reader.eval(), "reader", store, [crops], steps=1)
    return folder


@pytest.fixture(scope="session")
def material(tmp_path_factory, fonts):
    data = tmp_path_factory.mktemp("data")
    for name in ("incidental", "signs", "words", "backgrounds"):
        (data / name).mkdir()
    corners = [[125, 83], [195, 83], [195, 109], [125, 109]]
    for i in range(20):
        write_picture(data / f"incidental/{i}.png", "EXIT")
        (data / f"incidental/gt_{i}.txt").write_text(
            ",".join(map(str, np.ravel(corners))) + ",EXIT"
        )
    write_picture(data / "signs/a.png", "EXIT")
    (data / "signs/a.json").write_text(json.dumps([{"polygon": corners, "text": "EXIT"}]))
    write_picture(data / "words/a.png", "EXIT", size=(84, 36))
    (data / "words/gt.txt").write_text('a.png, "EXIT"')
    write_picture(data / "backgrounds/a.png", *[("|o|" * 9, 160, y) for y in range(0, 192, 20)])
    return Material(data, fonts, data / "work")
