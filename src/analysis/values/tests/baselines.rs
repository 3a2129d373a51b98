//! The e-graph proves all that the classic methods do, and more.

use rustc_hash::FxHashMap;

use super::super::{Numbering, Opportunities, Values};
use super::{Sample, corpus};
use crate::audit::tests::generate;

/// Checks that values which the weaker numbering equates are equal in the stronger. Gives how many there are.
fn assert_includes(sample: &Sample, stronger: &Values, weaker: &Values, name: &str) -> usize {
    let program = &sample.analysis.program;
    let dead = Opportunities::new(&sample.analysis, &sample.values, &sample.constraints).unreachable;
    let (mut first, mut pairs) = (FxHashMap::default(), 0);
    for (value, instruction) in program.instructions() {
        let is_produced =
            !dead.contains(&instruction.block) && !sample.values.kinds(&sample.analysis, value).is_empty();
        let Some(number) = weaker.number(value).filter(|_| is_produced) else { continue };
        let earlier = *first.entry(number).or_insert(value);
        assert_eq!(
            stronger.number(earlier),
            stronger.number(value),
            "{} and {} in {name}",
            sample.text(earlier),
            sample.text(value)
        );
        pairs += usize::from(earlier != value);
    }
    pairs
}

#[test]
fn each_method_includes_the_one_before() {
    let mut pairs = [0; 3];
    let generated = (0..150).map(|seed| (format!("the program of seed {seed}"), generate::program(seed)));
    for (name, source) in corpus().into_iter().chain(generated) {
        let sample = Sample::of(&source, Numbering::Egraph);
        let [local, dominator] =
            [Numbering::Local, Numbering::Dominator].map(|method| Values::new(&sample.analysis, method));
        pairs[0] += assert_includes(&sample, &dominator, &local, &name);
        pairs[1] += assert_includes(&sample, &sample.values, &dominator, &name);
        pairs[2] += assert_includes(&sample, &sample.values, &sample.values, &name);
    }
    assert!(0 < pairs[0] && pairs[0] < pairs[1] && pairs[1] < pairs[2], "{pairs:?}");
}

#[test]
fn the_baselines_miss_probes_but_fall_for_no_trap() {
    let missed = |method| {
        let samples: Vec<Sample> = corpus().iter().map(|(_, source)| Sample::of(source, method)).collect();
        let mistakes: Vec<&str> = samples.iter().flat_map(Sample::mistakes).collect();
        assert!(mistakes.iter().all(|probe| probe.starts_with("same")), "{mistakes:?}");
        mistakes.len()
    };
    assert!(missed(Numbering::Local) > missed(Numbering::Dominator) && missed(Numbering::Dominator) > 0);
}
