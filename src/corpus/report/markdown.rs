//! A summary in GitHub's Markdown, for a pull request or the page of a CI job.

use super::{RELATIONS_NAMED, overview, relation_name, slowest, undone, without_results};
use crate::corpus::baseline::Status;
use crate::corpus::compare::Comparison;
use crate::source::{one_line, printable};

/// Rows of a table, and characters of a cell. They keep the summary below the 1 MiB that GitHub takes.
const MAX_ROWS: usize = 100;
const MAX_CELL: usize = 400;

/// Text as a code span, in which nothing is markup, a link or a mention.
fn code(text: &str) -> String {
    let text = one_line(&printable(text), MAX_CELL);
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, gap) = ("`".repeat(longest + 1), if longest > 0 || text.is_empty() { " " } else { "" });
    format!("{fence}{gap}{}{gap}{fence}", text.replace('|', "\\|"))
}

/// Nothing, if there are no rows.
fn table<const N: usize>(
    title: &str,
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let mut rows = rows.into_iter();
    let shown: String =
        rows.by_ref().take(MAX_ROWS).map(|row| format!("| {} |\n", row.join(" | "))).collect();
    if shown.is_empty() {
        return shown;
    }
    let more = match rows.count() {
        0 => String::new(),
        more => format!("\nAnd {more} more.\n"),
    };
    format!("\n### {title}\n\n| {} |\n{}|\n{shown}{more}", header.join(" | "), "|---".repeat(N))
}

pub(crate) fn markdown(comparison: &Comparison<'_>) -> String {
    let (results, changes) = (&comparison.new.results, &comparison.changes);
    let verdict = match changes.len() {
        0 if !comparison.has_baseline => "There was no baseline to compare with.".to_owned(),
        0 => "No differences.".to_owned(),
        _ => format!("**Differences in {}.**", comparison.balance()),
    };
    let undone = undone(results).map(|why| format!("**The run is incomplete:** {}.\n\n", code(&why)));
    let mut out = format!(
        "## ssalog corpus\n\n{}{verdict}\n\nRan {}.\n",
        undone.unwrap_or_default(),
        overview(results)
    );
    out.extend(without_results(results).map(|remark| format!("\n**Warning:** {remark}.\n")));
    out += &table("Since the baseline", ["Change"], comparison.drift.iter().map(|phrase| [code(phrase)]));

    let findings = changes.iter().flat_map(|change| change.changed_findings());
    let findings = findings
        .map(|changed| [changed.word().to_owned(), code(&changed.place()), code(&changed.headline())]);
    out += &table("Findings", ["Change", "Place", "Finding"], findings);

    let mut files: Vec<_> = changes.iter().collect();
    files.sort_by_key(|change| (change.statuses().is_none(), change.has_same_text(), !change.is_notable()));
    let files = files.into_iter().map(|change| {
        let what = comparison.status_phrase(change).or_else(|| change.relations_phrase(RELATIONS_NAMED));
        [code(change.path), code(&change.cause_phrase()), what.as_deref().map(code).unwrap_or_default()]
    });
    out += &table("Files that differ", ["File", "Cause", "Status or relations"], files);

    let shifts = comparison.shifts.iter().map(|shift| {
        let files = shift.files.map_or("folded".to_owned(), |files| files.to_string());
        [code(relation_name(shift.relation)), files, format!("{:+}", shift.rows)]
    });
    out += &table("Changed relations", ["Relation", "Files", "Rows"], shifts);

    let failing = results.files.iter().filter(|(_, file)| file.status != Status::OK);
    let failing = failing.map(|(path, file)| [code(path), file.status.name().to_owned()]);
    out += &table("Files that fail", ["File", "Status"], failing);

    let slow = slowest(results).into_iter();
    let slow = slow.map(|(seconds, first, files)| [code(first), files.to_string(), format!("{seconds:.2}")]);
    out + &table("Slowest programs", ["First file", "Files", "Seconds"], slow)
}
