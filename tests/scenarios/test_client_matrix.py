"""The docs say of each Java pool what its adapter says."""

from harness.paths import BUILD, ROOT


def test_matrix_in_the_docs_is_current():
    written = (BUILD / "shim/jvm/client-matrix.md").read_text()
    assert "| `hikaricp` | connection | yes |" in written
    assert (ROOT / "docs/client-matrix.md").read_text() == written, "run: cp build/shim/jvm/client-matrix.md docs/"
