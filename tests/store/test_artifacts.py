from app.store.artifacts import Artifact, Artifacts

ARTIFACT = Artifact({"model": "knn"}, {"weights": b"123"})


def test_writing_again_leaves_a_sound_copy_in_place_and_replaces_a_damaged_one(tmp_path):
    store = Artifacts(tmp_path)
    folder = tmp_path / store.write(ARTIFACT)
    (folder / "marker").touch()
    assert store.write(ARTIFACT) == folder.name
    assert (folder / "marker").exists()

    (folder / "weights").write_bytes(b"damage")
    assert store.read(store.write(ARTIFACT)).files == ARTIFACT.files
