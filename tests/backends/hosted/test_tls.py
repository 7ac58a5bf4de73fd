import shutil
import ssl
import subprocess
from contextlib import closing

import pytest

from mirrorpoll.backends import model_spec, open_backend
from mirrorpoll.survey import InputError
from tests.backends.hosted.asking import ask
from tests.backends.hosted.scripted_server import ScriptedServer, completion, in_turn

pytestmark = pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds a self-signed certificate for 127.0.0.1, its key, and a copy named by its hash."""
    folder = tmp_path_factory.mktemp("tls")

    def openssl(arguments):
        command = ["openssl", *arguments.split()]
        return subprocess.check_output(command, cwd=folder, text=True).strip()

    openssl(
        "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem -days 2"
        " -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
    )
    subject_hash = openssl("x509 -in certificate.pem -noout -hash")
    shutil.copy(folder / "certificate.pem", folder / f"{subject_hash}.0")
    return folder


@pytest.fixture
def server(folder, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.delenv("SSL_CERT_DIR", raising=False)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "certificate.pem", folder / "key.pem")
    with ScriptedServer(in_turn(completion("2")), tls) as server:
        yield server


def ask_once(server):
    with closing(open_backend(model_spec("openai:scripted", base_url=server.url))) as backend:
        return ask(backend)


@pytest.mark.parametrize(
    ("variable", "name"), [("SSL_CERT_FILE", "certificate.pem"), ("SSL_CERT_DIR", ".")]
)
def test_a_loopback_server_is_trusted_through_the_environment(
    server, folder, monkeypatch, variable, name
):
    monkeypatch.setenv(variable, str(folder / name))
    assert ask_once(server).text == "2"


def test_a_server_with_an_unknown_certificate_is_sent_nothing(server):
    with pytest.raises(InputError, match="CERTIFICATE_VERIFY_FAILED"):
        ask_once(server)
    assert server.calls == []
