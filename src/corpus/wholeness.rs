//! Whether a baseline has lost lines, as far as its other lines can tell.
//!
//! Only a shard ends with a digest. One in a file that people commit would conflict in every merge.

use std::collections::BTreeSet;

use super::baseline::{Baseline, FOLDED, Scope, Tally};

/// The error says what is missing.
pub(super) fn check(baseline: &Baseline) -> Result<(), String> {
    let results = &baseline.results;
    let programs: BTreeSet<&String> = results.files.values().flat_map(|file| &file.programs).collect();
    let mut named = programs.iter().copied().chain(results.efforts.keys());
    if let Some(path) = named.find(|&path| !results.files.contains_key(path)) {
        return Err(format!("the block of the file {path} is missing, though other lines name its program"));
    }
    if let Scope::Shard(..) = baseline.scope
        && let Some(path) = programs.iter().find(|&&path| !results.efforts.contains_key(path))
    {
        return Err(format!("the line `time` of the program {path} is missing"));
    }
    let (mut folded, mut total) = (Tally::default(), Tally::default());
    results.files.values().filter_map(|file| file.relations.get(FOLDED)).for_each(|&part| folded.add(part));
    results.totals.values().for_each(|&part| total.add(part));
    if folded.rows != total.rows {
        let (folded, total) = (folded.rows, total.rows);
        return Err(format!(
            "lines are missing: its files have {folded} folded rows, and its totals {total}"
        ));
    }
    Ok(())
}
