import tables
from tables import Table


def test_a_saved_run_is_compared_cell_by_cell(tmp_path):
    tables.save([Table("T", ["Rule", "a", "b"], {"same": [1, 2.5], "gone": [1200, 0]})], tmp_path / "old.json")
    now = Table("T", ["Rule", "b"], {"same": [2.5], "x|y": [3]}, ["a crashed"])
    assert tables.markdown(tables.compared(now, tables.load(tmp_path / "old.json")["T"])).splitlines() == [
        "### T",
        "",
        "| Rule | b |",
        "|---|--:|",
        "| same | 2.5 |",
        "| x\\|y | none → 3 |",
        "| gone | 0 → none |",
        "",
        "- a crashed",
    ]


def test_details_show_only_what_changed():
    old = Table("T", ["Case", "Verdict"], {"a": ["missed"], "b": ["near"], "not chosen": ["near"]}, is_detail=True)
    now = Table("T", ["Case", "Verdict"], {"a": ["missed"], "b": ["detected"]}, is_detail=True)
    assert tables.compared(now, old).rows == {"b": ["near → detected"]}
