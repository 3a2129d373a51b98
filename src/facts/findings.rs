//! The relations that rules define, and `check` reports.

use super::schema::Type::{Node, Symbol};
use super::schema::{Relation, Topic};

pub(super) static TOPIC: Topic =
    Topic { title: "Findings", introduction: "", relations: &[&RULE, &FINDING], extract: |_| {} };

static RULE: Relation = Relation::stored(
    "rule",
    &[("id", Symbol), ("severity", Symbol), ("title", Symbol)],
    "Declares a check. `severity` is `\"error\"`, `\"warning\"` or `\"note\"`.",
)
.derived(None);

static FINDING: Relation = Relation::stored(
    "finding",
    &[("id", Symbol), ("node", Node), ("message", Symbol)],
    "The check `id`, which a `rule` fact must declare, reports `message` at `node`.",
)
.derived(Some(&RULE));
