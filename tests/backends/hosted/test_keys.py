import pytest

from mirrorpoll import simulate
from mirrorpoll.backends import model_spec, open_backend
from mirrorpoll.backends.hosted.endpoint import OPENAI_URL, find_endpoint
from mirrorpoll.survey import InputError
from tests.backends.hosted.asking import ask
from tests.backends.hosted.scripted_server import HANG_UP, Response, completion, error, in_turn
from tests.backends.hosted.studies import write_questionnaire

KEY = "sk-test/0123456789abcdef"
SDK_VARIABLES = {
    "OPENAI_API_KEY": "private-key",
    "OPENAI_ADMIN_KEY": "private-admin",
    "OPENAI_ORG_ID": "private-organisation",
    "OPENAI_PROJECT_ID": "private-project",
    "OPENAI_CUSTOM_HEADERS": "Authorization: Bearer private-header\nX-Team: private-team",
}


@pytest.mark.parametrize(
    ("base_url", "gets_key"),
    [
        (None, True),
        (f"{OPENAI_URL}/", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com.example/v1", False),
        ("https://models.example/v1", False),
    ],
)
def test_only_openai_gets_its_key_unasked(base_url, gets_key):
    endpoint = find_endpoint(model_spec("openai:m", base_url=base_url), {"OPENAI_API_KEY": KEY})
    assert endpoint.key == (KEY if gets_key else "")
    assert KEY not in repr(endpoint)


def test_an_address_in_the_environment_is_neither_followed_nor_ignored():
    environment = {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": "https://models.example/v1"}
    with pytest.raises(InputError, match=r"OPENAI_BASE_URL is set.*`base_url`"):
        find_endpoint(model_spec("openai:m"), environment)


@pytest.mark.parametrize("api_key_env", [None, "OTHER_KEY"])
def test_another_host_sees_nothing_meant_for_openai(connect, serve, monkeypatch, api_key_env):
    elsewhere = serve(in_turn(completion()))
    redirects = {"OPENAI_BASE_URL": elsewhere.url, "http_proxy": elsewhere.url, "no_proxy": ""}
    for name, value in (SDK_VARIABLES | redirects | {"OTHER_KEY": f"{KEY}\n"}).items():
        monkeypatch.setenv(name, value)
    server, backend = connect(in_turn(completion()), api_key_env=api_key_env)
    assert server.calls == []
    ask(backend)
    [call] = server.calls
    assert call.headers.get("authorization") == (f"Bearer {KEY}" if api_key_env else None)
    assert "private" not in str(call.headers)
    assert elsewhere.calls == []


def test_a_redirect_is_not_followed(connect, serve):
    elsewhere = serve(in_turn(completion()))
    _, backend = connect(in_turn(Response("", 307, {"Location": elsewhere.url})))
    with pytest.raises(InputError, match="redirects"):
        ask(backend)
    assert elsewhere.calls == []


@pytest.mark.parametrize(
    "response",
    [
        error(401, f"Incorrect API key provided: {KEY}"),
        error(401, "Incorrect API key provided: sk-test***********cdef."),
        error(500, f"upstream refused Bearer {KEY}"),
        error(400, "x" * 390 + KEY),
        Response('{"error": "bad ' + KEY.replace("/", r"\/") + '"}', 400),
        Response('{"error": "bad ' + KEY.replace("/", r"\u002F") + '"}', 400),
        Response(f"<html>{KEY}</html>"),
        completion(f"Your key is {KEY}"),
        HANG_UP,
    ],
)
def test_a_key_that_the_server_quotes_goes_no_further(connect, monkeypatch, response):
    monkeypatch.setenv("OTHER_KEY", KEY)
    _, backend = connect(in_turn(response), api_key_env="OTHER_KEY")
    try:
        outcome = repr(ask(backend))
    except InputError as failure:
        outcome = repr((failure, failure.__cause__, failure.__context__))
    assert "sk-test" not in outcome + repr(backend.info)
    assert "cdef" not in outcome


@pytest.mark.parametrize(
    ("settings", "environment", "message"),
    [
        ({}, {}, "OPENAI_API_KEY is not set"),
        ({"api_key_env": "OTHER_KEY"}, {"OPENAI_API_KEY": KEY}, "OTHER_KEY is not set"),
        ({"api_key_env": KEY}, {}, "never the key itself"),
        ({"api_key_env": "gsk_0123456789abcdef"}, {}, "never the key itself"),
        ({}, {"OPENAI_API_KEY": f"“{KEY}”"}, "outside ASCII"),
        ({"base_url": "https://me:0123456789@models.example/v1"}, {}, "password or a query"),
        ({"base_url": "https://models.example/v1?key=0123456789"}, {}, "password or a query"),
        ({"base_url": "localhost:8080/v1"}, {}, "not a web address"),
        ({"base_url": "http://localhost:port/v1"}, {}, "not a web address"),
    ],
)
def test_a_bad_key_or_address_is_explained_and_never_quoted(settings, environment, message):
    with pytest.raises(InputError, match=message) as failure:
        find_endpoint(model_spec("openai:m", **settings), environment)
    assert "0123456789" not in str(failure.value)


@pytest.mark.parametrize(
    "settings",
    [
        {"extra_body": {"api_key": "0123456789"}},
        {"extra_body": {"headers": {"Authorization": "Bearer 0123456789"}}},
        {"extra_body": {"sources": [{"authentication": {"key": "0123456789"}}]}},
        {"extra_body": {"fallback": "sk-proj-0123456789abcdefghij"}},
        {"base_url": "http://127.0.0.1:1/sk-0123456789abcdefghij/v1"},
    ],
)
def test_a_key_written_into_the_study_is_refused_before_it_is_stored(serve, tmp_path, settings):
    settings = {"base_url": serve(in_turn(completion())).url} | settings
    with pytest.raises(InputError, match="seems to hold a key") as failure:
        simulate(write_questionnaire(tmp_path), "openai:m", out=tmp_path / "run", **settings)
    written = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert "0123456789" not in f"{failure.value} {written}"


def test_settings_that_only_sound_like_keys_are_sent(connect):
    extra = {"prompt_cache_key": "study", "stop_token": "</s>", "user": "risk-" + "a" * 30}
    server, backend = connect(in_turn(completion()), extra_body=extra)
    ask(backend)
    assert server.calls[0].body.items() >= extra.items()


@pytest.mark.parametrize(
    ("base_url", "exposed"),
    [("http://gpu.example/v1", True), ("https://gpu.example/v1", False), ("http://[::1]", False)],
)
def test_a_key_over_plain_http_to_another_machine_is_pointed_out(base_url, exposed):
    spec = model_spec("openai:m", base_url=base_url, api_key_env="K")
    assert find_endpoint(spec, {"K": KEY}).exposes_key is exposed


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_an_address_may_be_pasted_with_its_ending(serve, ending):
    server = serve(in_turn(completion()))
    backend = open_backend(model_spec("openai:m", base_url=server.url + ending))
    ask(backend)
    backend.close()
    assert server.calls[0].path == "/v1/chat/completions"
