#!/usr/bin/env python3
"""Scores ssalog on the JavaScript cases of xAST, by category.

Usage: score.py SSALOG SAST_JS_FOLDER [--failures]

A scene passes when its `compose` formula holds, where a case is true if it has a finding.
"""
import collections
import json
import pathlib
import re
import subprocess
import sys


def flagged_cases(ssalog, cases):
    """Every file with a finding, and every folder above one, since a case may be a folder."""
    rule = pathlib.Path(__file__).resolve().with_name("rule.dl")
    command = [ssalog, "check", "--rules", rule, "--format", "json", cases]
    run = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if run.returncode not in (0, 1):
        sys.exit(f"ssalog ended with status {run.returncode}")
    flagged = set()
    for finding in json.loads(run.stdout)["findings"]:
        path = pathlib.Path(finding["path"]).resolve()
        if finding["rule"] == "xast":
            flagged.update([path, *path.parents])
        else:
            print(f"{finding['rule']}: {path}", file=sys.stderr)
    return flagged


def scenes(config):
    for items in json.loads(config.read_text(encoding="utf-8")).values():
        for item in items:
            for level in item["scene_levels"]:
                yield from (scene["compose"] for scene in level["scene_list"])


def holds(formula, folder, flagged):
    def value(match):
        case = folder / match[0]
        found = [path for path in (case, case.with_suffix("")) if path.exists()]
        if not found:
            raise LookupError(case)
        return str(found[0] in flagged)

    truths = re.sub(r"[^\s!&|()]+", value, formula)
    # Only True, False, brackets and operators are left.
    return eval(truths.replace("&&", " and ").replace("||", " or ").replace("!", " not ").strip())


def main():
    arguments = [argument for argument in sys.argv[1:] if argument != "--failures"]
    if len(arguments) != 2:
        sys.exit(__doc__)
    cases = pathlib.Path(arguments[1], "case").resolve()
    flagged = flagged_cases(arguments[0], cases)
    passed, total = collections.Counter(), collections.Counter()
    for config in sorted(cases.rglob("config.json")):
        parts = [part for part in config.parent.relative_to(cases).parts if part != "single_app_tracing"]
        category = "/".join(parts[:2])
        for formula in scenes(config):
            try:
                is_right = holds(formula, config.parent, flagged)
            except LookupError as missing:
                print(f"counted as failed, since there is no {missing}", file=sys.stderr)
                is_right = False
            total[category] += 1
            passed[category] += is_right
            if not is_right and "--failures" in sys.argv:
                print(f"fails: {category}: {formula}")
    for category, count in total.items():
        print(f"| {category} | {passed[category]} | {count} |")
    print(f"| all | {sum(passed.values())} | {sum(total.values())} |")


if __name__ == "__main__":
    main()
