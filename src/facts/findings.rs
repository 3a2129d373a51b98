//! The relations that rules define, and `check` reports.

use super::schema::Type::{Node, Number, Symbol};
use super::schema::{Relation, Stage, Topic};

pub(super) static TOPIC: Topic = Topic {
    title: "Findings",
    introduction: "",
    relations: &[
        &RULE,
        &RULE_LANGUAGE,
        &OFF_BY_DEFAULT,
        &HIDES_GUESSES,
        &SECURITY_RULE,
        &CHOSEN_SOURCES,
        &FINDING,
        &RELATED,
    ],
    extract: |_| {},
    stage: Stage::Plain,
};

static RULE: Relation = Relation::stored(
    "rule",
    &[("id", Symbol), ("severity", Symbol), ("title", Symbol)],
    "Declares a check. `severity` is `\"error\"`, `\"warning\"` or `\"note\"`.",
)
.derived(None);

static RULE_LANGUAGE: Relation = Relation::stored(
    "rule_language",
    &[("id", Symbol), ("language", Symbol)],
    "The check runs on programs in this language. With no such fact it runs on all. In another language it \
     costs nothing, provided that its heads of `finding` and `related` have the id as a literal. \
     Nor does a single clause that starts with `file(_, \"yak\", _)`, or with the other language.",
)
.with_words(&[(1, &["yak", "javascript"])])
.derived(Some(&RULE));

static OFF_BY_DEFAULT: Relation = Relation::stored(
    "off_by_default",
    &[("id", Symbol)],
    "The check runs only if it is asked for, with `--select`, `--enable` or `--all`.",
)
.derived(Some(&RULE));

static HIDES_GUESSES: Relation = Relation::stored(
    "hides_guesses",
    &[("id", Symbol)],
    "The check's findings of [low confidence](taint.md#confidence) are only counted, unless `--confidence low` is given.",
)
.derived(Some(&RULE));

static SECURITY_RULE: Relation = Relation::stored(
    "security_rule",
    &[("id", Symbol), ("cwe", Number), ("score", Symbol), ("precision", Symbol)],
    "The check finds a weakness with this CWE number. `score` is from `\"0.1\"` to `\"10\"`, as in CVSS. SARIF gives both, \
     and the precision, to GitHub.",
)
.with_words(&[(3, &["very-high", "high", "medium", "low"])])
.derived(Some(&RULE));

static CHOSEN_SOURCES: Relation = Relation::stored(
    "chosen_sources",
    &[("kind", Symbol)],
    "`--sources` lists this [kind](taint.md#sources). With no such fact, each check has its usual ones.",
)
.derived(None);

static FINDING: Relation = Relation::stored(
    "finding",
    &[("id", Symbol), ("node", Node), ("message", Symbol)],
    "The check `id`, which a `rule` fact must declare, reports `message` at `node`.",
)
.derived(Some(&RULE));

static RELATED: Relation = Relation::stored(
    "related",
    &[("id", Symbol), ("node", Node), ("other", Node), ("message", Symbol)],
    "A finding of the check `id` at `node` also points at `other`, and says `message` there. It is computed \
     only where the check has a finding.",
)
.derived(Some(&RULE));
