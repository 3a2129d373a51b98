//! The schema's documentation, for the terminal and as the page `docs/relations.md`.

use super::schema::{Relation, Source};

/// What a rule must know of how the relation is reached.
fn access(relation: &Relation) -> String {
    match relation.source {
        Source::Stored | Source::Internal => String::new(),
        Source::Derived { .. } => " Rule files define it.".to_owned(),
        Source::OnDemand { modes, .. } if modes.iter().any(|mode| mode.is_empty()) => {
            " Answered on demand.".to_owned()
        }
        Source::OnDemand { modes, .. } => {
            let name = |&column: &usize| format!("`{}`", relation.columns[column].0);
            let modes = modes.iter().map(|mode| mode.iter().map(name).collect::<Vec<_>>().join(" and "));
            format!(" Answered on demand: bind {}.", modes.collect::<Vec<_>>().join(", or "))
        }
    }
}

/// A relation's meaning, and the arguments that must be bound, as one paragraph.
pub(crate) fn describe(relation: &Relation) -> String {
    let quoted = |word: &&str| format!("`\"{word}\"`");
    let unsaid =
        relation.words.iter().filter(|(_, words)| words.iter().any(|w| !relation.doc.contains(&quoted(w))));
    let list = |(column, words): &(usize, &[&str])| {
        let words: Vec<String> = words.iter().map(quoted).collect();
        format!(" `{}` is one of {}.", relation.columns[*column].0, words.join(", "))
    };
    let stability = if relation.is_unstable { " Unstable." } else { "" };
    format!("{}{}{}{stability}", relation.doc, unsaid.map(list).collect::<String>(), access(relation))
}

#[cfg(test)]
mod tests {
    use super::super::TOPICS;
    use super::describe;

    const INTRODUCTION: &str = "\
# Relations

These are the built-in relations of queries and rules. `ssalog schema` prints the same text. This page is
generated from the declarations in `src/facts/`; `UPDATE_SNAPSHOTS=1 cargo test reference` rewrites it.

`Function`, `Block`, `Variable` and `Value` are kinds of `Node`. Every instruction, and every occurrence of a
literal, is a `Value`. Node numbers and value numbers are unique in a run and repeat for the same input. They
mean nothing across inputs or versions. Lines and columns count from 1, columns in characters, and indexes
from 0. Where a column holds one of a fixed set of words, any other literal in its place is an error.
[The IR](ir.md#opcodes) explains the opcodes.

A relation that is *answered on demand* is computed for the arguments that a rule asks about. A
[fact database](fact-database.md) holds what it is rebuilt from, and not its tuples.
";

    /// The reference page, in Markdown.
    fn reference() -> String {
        let mut page = INTRODUCTION.to_owned();
        for topic in TOPICS {
            let gap = if topic.introduction.is_empty() { "" } else { "\n\n" };
            page += &format!(
                "\n## {}\n\n{}{gap}| Relation | Meaning |\n|---|---|\n",
                topic.title, topic.introduction
            );
            for relation in topic.relations.iter().filter(|relation| !relation.is_internal()) {
                page +=
                    &format!("| `{}` | {} |\n", relation.signature(), describe(relation).replace('|', "\\|"));
            }
        }
        page
    }

    #[test]
    fn the_reference_page_is_current() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/relations.md");
        if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
            std::fs::write(path, reference()).unwrap();
        }
        let page = crate::source::decode(std::fs::read(path).unwrap()).unwrap();
        pretty_assertions::assert_eq!(page, reference(), "set UPDATE_SNAPSHOTS=1 to rewrite the page");
    }
}
