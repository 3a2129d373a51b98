import io
import subprocess
import tarfile

import pytest

from process import NotMeasured
from trees import Commit, extract


def test_a_tree_is_a_plain_checkout_of_the_pinned_commit(trees, clone, commit):
    (clone / "link.js").symlink_to("a.js")
    attributes = "a.js eol=crlf\nnotes.md export-ignore\n"
    pinned = commit({"a.js": "old\n", "notes.md": "", ".gitignore": "a.js\n", ".gitattributes": attributes})
    commit({"a.js": "new\n", "later.js": ""})
    tree = trees.unpack(pinned)
    names = {file.name for file in tree.iterdir()}
    assert names == {".git", ".gitattributes", ".gitignore", "a.js", "link.js", "notes.md"}
    assert (tree / "a.js").read_bytes() == b"old\r\n"
    assert (tree / "link.js").is_symlink()


def test_no_filter_runs(trees, clone, commit, tmp_path, monkeypatch):
    pinned = commit({"a.js": "kept", ".gitattributes": "* filter=shout\n"})
    settings = '[filter "shout"]\nsmudge = tr a-z A-Z\n'
    (tmp_path / ".gitconfig").write_text(settings)
    with (clone / ".git/config").open("a") as config:
        config.write(settings)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert (trees.unpack(pinned) / "a.js").read_text() == "kept"


def test_an_absent_clone_comes_with_the_command_that_makes_it(trees):
    with pytest.raises(NotMeasured, match="no clone of shop/door"):
        trees.unpack(Commit("shop/door", "0" * 40))
    assert trees.wanted_clones == {f"git clone --mirror https://github.com/shop/door {trees.mirrors}/shop+door"}
    assert list(trees.folder.iterdir()) == []


def test_an_absent_commit_is_named(trees, commit):
    commit({"a.js": ""})
    with pytest.raises(NotMeasured, match="lacks the commit 1111"):
        trees.unpack(Commit("shop/till", "1" * 40))


def test_a_clone_may_lack_a_picture_but_no_source(trees, clone, commit):
    def lose(path):
        blob = subprocess.check_output(["git", "rev-parse", f"HEAD:{path}"], cwd=clone, text=True).strip()
        (clone / ".git/objects" / blob[:2] / blob[2:]).unlink()

    first, second = commit({"demo.gif": "GIF", "z.js": "1"}), commit({"z.js": "2"})
    lose("demo.gif")
    lose("z.js")
    assert (trees.unpack(first) / "z.js").read_text() == "1"
    with pytest.raises(NotMeasured, match="lacks 1 of the sources"):
        trees.unpack(second)


def test_a_package_stays_inside_its_folder(tmp_path):
    with tarfile.open(tmp_path / "p.tgz", "w:gz") as archive:
        for name in ["package/lib/a.js", "package/../escaped.js"]:
            archive.addfile(tarfile.TarInfo(name), io.BytesIO())
    extract(tmp_path / "p.tgz", tmp_path / "tree")
    assert list(tmp_path.rglob("*.js")) == [tmp_path / "tree/lib/a.js"]
