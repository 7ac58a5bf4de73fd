import datetime
import subprocess
import sys

import pytest

from mirrorpoll import simulate
from mirrorpoll.backends.registry import BACKENDS
from mirrorpoll.survey import InputError
from tests.backends.hosted.studies import write_questionnaire

HOSTED = {"model": "openai:m", "base_url": "http://127.0.0.1:1/v1"}


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (HOSTED | {"concurrency": 0}, "concurrency.*greater than or equal to 1"),
        (HOSTED | {"requests_per_minute": -1}, "requests_per_minute.*greater than 0"),
        (HOSTED | {"extra_body": {"day": datetime.date(2030, 1, 1)}}, "extra_body.*JSON"),
        (HOSTED | {"extra_body": {"bias": float("nan")}}, "extra_body"),
        (HOSTED | {"dtype": "float32"}, "`dtype` is for `hf:` models"),
        ({"model": "hf:./m", "memory_gb": -1}, "memory_gb.*greater than 0"),
        ({"model": "hf:./m", "concurrency": 2}, "`concurrency` is for `openai:` models"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(tmp_path, model, message):
    with pytest.raises(InputError, match=message):
        simulate(write_questionnaire(tmp_path), model)


def test_no_two_backends_share_a_scheme_or_a_key():
    names = [name for b in BACKENDS for name in (b.scheme, *b.settings_type.model_fields)]
    assert len(names) == len(set(names))


@pytest.mark.slow
def test_the_registry_imports_no_backends_library():
    code = "import sys, mirrorpoll.backends.registry; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "mirrorpoll.backends.local.spec" in imported
    assert not {"torch", "transformers", "openai", "distributed"} & set(imported)
