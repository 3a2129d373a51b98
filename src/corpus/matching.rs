//! Which finding of a baseline is which finding of today.

use std::collections::{BTreeMap, VecDeque};

use super::baseline::Recorded;

/// What must agree in each round, besides the rule and the identity: the message, the line above, the line below.
const ROUNDS: [[bool; 3]; 8] = [
    [true, true, true],
    [true, true, false],
    [true, false, true],
    [true, false, false],
    [false, true, true],
    [false, true, false],
    [false, false, true],
    [false, false, false],
];

/// For each new finding of a file, the index of the old one that it is. No old one is given twice.
///
/// Findings with one rule and one identity are paired as far as they go, the most alike first and then from
/// the top. So when a line is copied, it is the copy that is new.
pub(super) fn pair(old: &[Recorded], new: &[Recorded]) -> Vec<Option<usize>> {
    let (mut partners, mut taken) = (vec![None; new.len()], vec![false; old.len()]);
    for round in ROUNDS {
        let mut waiting: BTreeMap<_, VecDeque<usize>> = BTreeMap::new();
        for index in (0..old.len()).filter(|&index| !taken[index]) {
            waiting.entry(key(&old[index], round)).or_default().push_back(index);
        }
        for (finding, partner) in new.iter().zip(&mut partners).filter(|(_, partner)| partner.is_none()) {
            *partner = waiting.get_mut(&key(finding, round)).and_then(VecDeque::pop_front);
            if let Some(index) = *partner {
                taken[index] = true;
            }
        }
    }
    partners
}

fn key(finding: &Recorded, [message, above, below]: [bool; 3]) -> (&str, u32, [Option<u32>; 3]) {
    let [upper, lower] = finding.neighbours.map(u32::from);
    let details = [message.then(|| finding.message.digest()), above.then_some(upper), below.then_some(lower)];
    (&finding.rule, finding.identity, details)
}
