import bz2
import gzip
import lzma
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mirrorpoll.formats import limits
from mirrorpoll.formats.text import read_text
from mirrorpoll.survey import InputError

WESTERN = "id;Größe\n1;naïve café – 5 €\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_common_encodings_give_the_same_text(tmp_path, encoding):
    (tmp_path / "a.csv").write_bytes(WESTERN.encode(encoding))
    assert read_text(tmp_path / "a.csv") == WESTERN


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\x00\ufeff")))
def test_valid_utf8_is_never_taken_for_another_encoding(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "mixed.txt"
    path.write_bytes(f"weiß 隶哥窜荆{text}".encode())
    assert read_text(path) == f"weiß 隶哥窜荆{text}"


def test_a_named_encoding_overrides(tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes("a\nNevím, řekl\n".encode("cp1250"))
    assert read_text(path, "cp1250") == "a\nNevím, řekl\n"
    with pytest.raises(InputError, match="line 2: this is not utf-8"):
        read_text(path, "utf-8")
    with pytest.raises(InputError, match="no encoding 'klingon'"):
        read_text(path, "klingon")


def test_utf16_without_its_mark_asks_for_the_encoding(tmp_path):
    (tmp_path / "a.csv").write_bytes(WESTERN.encode("utf-16-le"))
    with pytest.raises(InputError, match="--encoding"):
        read_text(tmp_path / "a.csv")
    assert read_text(tmp_path / "a.csv", "utf-16-le") == WESTERN


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files_are_unpacked_unless_cut_off(tmp_path, suffix, module):
    path, packed = tmp_path / f"a.csv.{suffix}", module.compress(WESTERN.encode())
    path.write_bytes(packed)
    assert read_text(path) == WESTERN
    path.write_bytes(packed[:-9])
    with pytest.raises(InputError, match="cut off"):
        read_text(path)


def test_a_zip_must_hold_one_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("export.csv", WESTERN)
        archive.writestr("__MACOSX/._export.csv", "x")
    assert read_text(tmp_path / "a.zip") == WESTERN
    with zipfile.ZipFile(tmp_path / "a.zip", "a") as archive:
        archive.writestr("other.csv", "x")
    with pytest.raises(InputError, match="holds 2 files"):
        read_text(tmp_path / "a.zip")


def test_the_size_limit_holds_after_unpacking(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10_000)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"1\n" * 10_000))
    with pytest.raises(InputError, match="more than 10,000 bytes"):
        read_text(tmp_path / "a.csv.gz")


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(InputError, match=r"no file .*nothing\.csv"):
        read_text(tmp_path / "nothing.csv")
    with pytest.raises(InputError, match="cannot be read"):
        read_text(tmp_path)


@pytest.mark.parametrize("suffix", ["gz", "zip"])
def test_a_large_file_is_read_whole_unless_it_unpacks_out_of_all_proportion(
    tmp_path, monkeypatch, suffix
):
    def packed(text):
        path = tmp_path / f"a.csv.{suffix}"
        if suffix == "gz":
            path.write_bytes(gzip.compress(text.encode()))
        else:
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr("a.csv", text)
        return path

    monkeypatch.setattr(limits, "LARGE_BYTES", 1_000)
    varied = "\n".join(map(str, range(2_000)))
    assert read_text(packed(varied)) == varied
    with pytest.raises(InputError, match="200 times its own size"):
        read_text(packed("1\n" * 500_000))
