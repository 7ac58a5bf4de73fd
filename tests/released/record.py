"""Record the expected outputs. `test_same_outputs.py` says when and how."""

import tarfile
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import mirrorpoll as mp
from tests.released.cases import CASES

ARCHIVE = Path(__file__).with_name("edb1537.tar.xz")


def anonymous(member):
    return member.replace(mtime=0, uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    if Path(__file__).parents[2] in Path(mp.__file__).parents:
        raise SystemExit("This is the code under test. Put the release's src on PYTHONPATH.")
    with TemporaryDirectory() as temporary:
        released = Path(temporary).resolve()
        for name, case in CASES.items():
            (released / name).mkdir()
            with chdir(released / name):
                case(released)
        with tarfile.open(ARCHIVE, "w:xz") as archive:
            archive.add(released, ".", filter=anonymous)
