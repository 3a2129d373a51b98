from build import Place
from planting import plant


def test_planted_lines_move_the_later_ones(tmp_path):
    (tmp_path / "a.js").write_bytes(b"one\r\ntwo\r\nthree\r\n")
    rows = [
        {"path": "a.js", "after": "2", "code": "late()", "rule": "b"},
        {"path": "a.js", "after": "1", "code": "early()", "rule": "a"},
    ]
    assert plant(tmp_path, rows) == {("a", Place("a.js", 2)), ("b", Place("a.js", 4))}
    assert (tmp_path / "a.js").read_bytes() == b"one\r\nearly()\ntwo\r\nlate()\nthree\r\n"
