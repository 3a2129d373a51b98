"""Holds the findings in a vulnerable tree, and in its fixed tree, against the lines that a benchmark marks."""

from build import Finding, Report
from suites import Case

# The rules that count for each class. A new security check's id is added here.
RULES: dict[str, set[str]] = {
    "code-injection": {"code-injection"},
    "command-injection": {"command-injection"},
    "open-redirect": {"open-redirect"},
    "other": set(),
    "path-traversal": {"path-traversal", "zip-slip"},
    "prototype-pollution": {"prototype-pollution"},
    "redos": {"redos", "regex-injection"},
    "request-forgery": {"request-forgery"},
    "sanitization": {"incomplete-sanitization"},
    "sql-injection": {"sql-injection", "nosql-injection"},
    "xss": {"reflected-xss", "dom-xss", "stored-xss"},
}
SECURITY_RULES = set().union(*RULES.values())


def is_of(found: Finding, category: str) -> bool:
    """Whether the finding counts for the class. `eval` is reported under `command-injection`, and is code."""
    return category == "code-injection" if found.is_eval else found.rule in RULES[category]


def marked_files(case: Case) -> set[str]:
    """The files that have a marked line."""
    return {place.path for place in case.places}


def detections(case: Case, report: Report) -> list[Finding]:
    """The findings of the case's class that start on a marked line."""
    return [found for found in report.findings if is_of(found, case.category) and found.place in case.places]


def is_near(case: Case, report: Report) -> bool:
    """Whether the case is missed, but a finding of its class is in a marked file or passes a marked line."""
    files = marked_files(case)
    of_class = (found for found in report.findings if is_of(found, case.category))
    return not detections(case, report) and any(
        found.place.path in files or found.steps & case.places for found in of_class
    )


def other_findings(case: Case, report: Report) -> int:
    """The further security findings. Some are real, but a rule that reports every sink shows here."""
    return sum(found.rule in SECURITY_RULES for found in report.findings) - len(detections(case, report))


def is_quiet_after_fix(case: Case, vulnerable: Report, fixed: Report) -> bool:
    """Whether each rule that detects the case reports less in the marked files, and not for work left undone."""
    files = marked_files(case)
    rules = {found.rule for found in detections(case, vulnerable)}
    if not rules or rules & fixed.rules_cut_short or files & fixed.files_not_analysed:
        return False
    if not (fixed.complete or fixed.rules_cut_short or fixed.files_not_analysed):
        return False  # What was left undone is not known.

    def reported(report: Report, rule: str) -> int:
        return sum(found.rule == rule and found.place.path in files for found in report.findings)

    return all(reported(fixed, rule) < reported(vulnerable, rule) for rule in rules)
