import shutil

import pytest

from tests.support.checks import artifacts, refusal
from tests.support.server import pool, until


@pytest.mark.parametrize(("model", "fault"), [("knn", "damaged"), ("svr", "missing")])
def test_a_bad_artifact_is_retrained_without_being_asked(empty_server, model, fault):
    empty_server.upload("kept", pool(days=50))
    empty_server.benchmark(pools=["kept"], models=[model])
    (folder,) = artifacts(empty_server, model)
    weights = next(folder.glob("*.joblib"))
    sound = weights.read_bytes()
    if fault == "damaged":
        weights.write_bytes(sound[:-1] + b"?")
    else:
        shutil.rmtree(folder)
    path = f"/pools/kept/forecast?model={model}"
    reply = empty_server.http.get(path)
    assert fault in refusal(reply, 503)
    assert reply.headers["retry-after"]
    until(lambda: empty_server.http.get(path).is_success)
    assert weights.read_bytes() == sound
