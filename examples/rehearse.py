"""Run a recipe from end to end at a small size: a real model, against stand-in people.

python examples/rehearse.py credibility DIR
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import stand_ins
from ruamel.yaml import YAML

MODEL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"

SMALLER = {
    "radius": {
        "respondents": 6,
        "model": [
            {"name": "sampled", "model": MODEL},
            {"name": "cooler", "model": MODEL, "temperature": 0.5},
        ],
    },
    "credibility": {"respondents": 4, "model": MODEL, "attempts": 2, "max_tokens": 24},
    "misalignment": {"respondents": 30, "model": MODEL},
}


def rehearse(recipe: str, folder: Path) -> int:
    shutil.copytree(
        Path(__file__).with_name(recipe),
        folder,
        ignore=shutil.ignore_patterns("data", "results"),
    )
    (folder / "data").mkdir()
    getattr(stand_ins, recipe)(folder, np.random.default_rng(0))
    yaml = YAML()
    study = yaml.load(folder / "study.yaml")
    study.update(SMALLER[recipe])
    if recipe == "radius":
        study["personas"]["max_tokens"] = 32
    yaml.dump(study, folder / "study.yaml")

    run = [sys.executable, "-m", "mirrorpoll", "run", "study.yaml", "--out", "results"]
    # Status 1 still leaves results: a tiny model may give some condition no usable answer.
    if subprocess.run(run, cwd=folder, check=False).returncode not in (0, 1):
        return 2
    status = subprocess.run([sys.executable, "tables.py"], cwd=folder, check=False).returncode
    print("The people were random stand-ins, so these numbers mean nothing.")
    return status


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", choices=SMALLER)
    parser.add_argument("folder", type=Path, help="a folder that does not exist yet")
    arguments = parser.parse_args()
    if arguments.folder.exists():
        parser.error(f"{arguments.folder} exists. Name a new folder.")
    sys.exit(rehearse(arguments.recipe, arguments.folder))
