//! Findings that share a source and most of a path, and so most likely share a fix.

use rustc_hash::FxHashMap;

use super::finding::{Finding, FlowStep};

fn place(step: &FlowStep) -> (&str, u32, u32) {
    (&step.path, step.region.line, step.region.column)
}

/// Whether the paths start alike for at least half of the longer one.
fn run_together(first: &[FlowStep], second: &[FlowStep]) -> bool {
    let shared = first.iter().zip(second).take_while(|(a, b)| place(a) == place(b)).count();
    2 * shared >= first.len().max(second.len())
}

/// Each finding is in one group, and the groups and their members keep the order.
pub(super) fn of<'f>(findings: impl IntoIterator<Item = &'f Finding>) -> Vec<Vec<&'f Finding>> {
    let (mut groups, mut by_source) = (Vec::<Vec<&Finding>>::new(), FxHashMap::<_, Vec<usize>>::default());
    for finding in findings {
        let source = finding.flow.first().map(|it| (finding.headline(), place(it)));
        let known = source.map(|it| by_source.entry(it).or_default());
        let mut earlier = known.iter().flat_map(|it| it.iter());
        match earlier.find(|&&at| run_together(&groups[at][0].flow, &finding.flow)) {
            Some(&at) => groups[at].push(finding),
            None => {
                known.into_iter().for_each(|it| it.push(groups.len()));
                groups.push(vec![finding]);
            }
        }
    }
    groups
}
