from contextlib import closing

import pytest

from tests.backends.cluster.loopback_cluster import LoopbackCluster
from tests.backends.hosted.conftest import serve  # noqa: F401


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory):
    with closing(LoopbackCluster(tmp_path_factory.mktemp("cluster"))) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    """Two workers, whatever earlier tests have killed."""
    shared_cluster.scale(2)
    return shared_cluster


@pytest.fixture
def empty_cluster(tmp_path):
    with closing(LoopbackCluster(tmp_path)) as cluster:
        yield cluster
