//! Splitting a corpus's programs among shards, and joining the shards' results.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::fmt;
use std::str::FromStr;

pub(crate) use super::baseline::Shard;
use super::baseline::{Baseline, Scope};

/// How many missing shards an error names.
const MISSING_NAMED: usize = 8;

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, &'static str> {
        let parse =
            |(number, of): (&str, &str)| Some(Shard { number: number.parse().ok()?, of: of.parse().ok()? });
        let shard =
            text.split_once('/').and_then(parse).filter(|shard| (1..=shard.of).contains(&shard.number));
        shard.ok_or("write K/N with K from 1 to N, such as 1/4")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.number, self.of)
    }
}

impl Shard {
    /// Whether each program is this shard's. They come largest first, and each goes to the shard that has least
    /// so far (Graham, 1969).
    pub(super) fn share(self, sizes: &[u64]) -> Vec<bool> {
        let mut loads: BinaryHeap<_> =
            (1..=self.of.min(sizes.len())).map(|number| Reverse((0, number))).collect();
        let assign = |size: &u64| {
            let Reverse((load, number)) = loads.pop().expect("there is a shard if there is a program");
            loads.push(Reverse((load + size + 1, number)));
            number == self.number
        };
        sizes.iter().map(assign).collect()
    }
}

/// The baseline of which these, each with its file's name, are all the shards.
pub(crate) fn merge(parts: Vec<(String, Baseline)>) -> Result<Baseline, String> {
    let shard_of = |(name, part): &(String, Baseline)| match part.scope {
        Scope::Shard(shard, corpus) => Ok((shard, corpus)),
        _ => Err(format!("{name} is not a shard; `ssalog corpus run --shard K/N` writes one")),
    };
    let Some(leader @ (first, model)) = parts.first() else { return Err("no shards to merge".to_owned()) };
    let (Shard { of, .. }, corpus) = shard_of(leader)?;
    let mut seen: BTreeMap<usize, &String> = BTreeMap::new();
    for entry @ (name, part) in &parts {
        let (shard, its_corpus) = shard_of(entry)?;
        let mismatch = |why: String| Err(format!("{first} and {name} are not shards of one run: {why}"));
        if shard.of != of {
            return mismatch(format!("one is among {of} shards, and the other among {}", shard.of));
        }
        if part.provenance != model.provenance {
            return mismatch(model.provenance.differences(&part.provenance).join("; "));
        }
        if its_corpus != corpus {
            return mismatch("their corpora differ in their files or in those files' text".to_owned());
        }
        if let Some(other) = seen.insert(shard.number, name) {
            return Err(format!("shard {shard} is given twice, as {other} and as {name}"));
        }
    }
    if seen.len() < of {
        let missing = (1..=of).filter(|number| !seen.contains_key(number)).take(MISSING_NAMED);
        let missing: Vec<String> = missing.map(|number| Shard { number, of }.to_string()).collect();
        let more = if missing.len() < of - seen.len() { " and more" } else { "" };
        return Err(format!("not every shard is given: missing {}{more}", missing.join(", ")));
    }
    let mut whole = Baseline { provenance: model.provenance.clone(), ..Baseline::default() };
    parts.into_iter().for_each(|(_, part)| whole.results.absorb(part.results));
    Ok(whole)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_get_each_program_once_and_like_loads() {
        let sizes = [90, 50, 40, 30, 30, 20, 10];
        let shares = [1, 2, 3].map(|number| Shard { number, of: 3 }.share(&sizes));
        assert!((0..sizes.len()).all(|program| shares.iter().filter(|share| share[program]).count() == 1));
        let load =
            |share: Vec<bool>| sizes.iter().zip(share).map(|(size, mine)| size * u64::from(mine)).sum();
        assert_eq!(shares.map::<_, u64>(load), [90, 90, 90]);
        assert_eq!(Shard { number: usize::MAX, of: usize::MAX }.share(&sizes), [false; 7]);
    }
}
