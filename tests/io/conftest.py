import pytest

from exactmarkov import read


@pytest.fixture
def saved(tmp_path):
    """Save some text under a suffix, and read it."""

    def save_and_read(text, suffix=".csv", saved_as="utf-8", **options):
        path = tmp_path / f"model{suffix}"
        path.write_bytes(text.encode(saved_as))
        return read(path, **options)

    return save_and_read
