//! The edges of data that a library carries from one place to another: a job queue, a framework's errors, a store.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::access_path::{self as path, REJECTED};
use super::builder::Builder;
use super::code::Code;
use super::edge::Mode;
use super::safety::Safety;
use crate::ir::{Call, Op, ValueId};
use crate::models::marks::{Channel, Mark, Meaning, Operand, Pairing, Place};

/// One end of a channel.
#[derive(Default)]
struct End<'a> {
    /// Each part that is sent or received, with the instruction that does so.
    parts: Vec<(ValueId, ValueId, String)>,
    /// The object whose method or member has the mark, and the calls that may have made it.
    owner: Option<ValueId>,
    makers: Vec<ValueId>,
    topic: Option<&'a str>,
}

/// The argument before an operand.
fn before(call: Call<'_>, operand: Operand) -> Option<ValueId> {
    let (Operand::Argument(index) | Operand::From(index)) = operand else { return None };
    call.arguments.get(index.checked_sub(1)?).copied()
}

impl<'a> End<'a> {
    fn new(code: &Code<'a>, at: ValueId, mark: &Mark, pairing: Pairing) -> End<'a> {
        let (program, call) = (code.program, code.call(at));
        let values: Vec<(ValueId, ValueId)> = match mark.place {
            Place::Value => vec![(at, at)],
            Place::Returned(Some(operand)) => {
                code.given_functions(at, operand).map(|it| (code.exit(it), code.exit(it))).collect()
            }
            Place::Callback(operand, parameter) => {
                let functions = code.given_functions(at, operand);
                functions
                    .flat_map(|it| code.analysis.chosen_parameters(it, 0, parameter))
                    .map(|it| (at, it))
                    .collect()
            }
            _ => code.marked_operands(at, mark).into_iter().map(|it| (at, it)).collect(),
        };
        let paths = if mark.part.is_empty() { vec![String::new()] } else { path::all_choices(&mark.part) };
        let parts = values.into_iter().cartesian_product(paths).map(|((at, value), path)| (at, value, path));

        let read = &program.values[call.map_or(at, |it| code.resolve(it.callee))];
        let owner =
            call.and_then(|it| it.receiver).or(matches!(read.op, Op::Get(_)).then(|| read.operands[0]));
        let mut makers = Vec::from_iter(owner.into_iter().flat_map(|it| code.lookup.makers(it)).unique());
        let may_make = pairing == Pairing::Object && makers.is_empty();
        makers.extend(call.filter(|it| it.form.construct || may_make).map(|_| at));
        let named = match (pairing, &mark.place, &makers[..]) {
            (Pairing::Topic, Place::Operands(operands), _) => call.and_then(|it| before(it, operands[0])),
            (Pairing::Topic, &Place::Callback(operand, _), _) => call.and_then(|it| before(it, operand)),
            (Pairing::Name, _, &[maker]) => code.call(maker).and_then(|it| it.arguments.first().copied()),
            _ => None,
        };
        let topic = named.and_then(|it| code.literal_text(code.members.resolve(it)));
        End { parts: parts.collect(), owner, makers, topic }
    }

    /// Whether both use an object that one call of a function makes for itself.
    fn is_beside(&self, code: &Code<'_>, other: &End<'_>) -> bool {
        let [own, theirs] = [self, other].map(|end| end.owner.map(|it| code.resolve(it)));
        own.filter(|_| own == theirs)
            .is_some_and(|it| self.makers == [it] && !code.program.runs_once(code.program.function_of(it)))
    }

    /// Whether the two may be of one queue, store or the like, and if so whether they surely are.
    fn meets(&self, code: &Code<'_>, other: &End<'_>, pairing: Pairing) -> Option<bool> {
        let is_one = || {
            let owners = [self, other].map(|end| end.owner.map(|it| code.members.resolve(it)));
            let is_made_once = |&maker: &ValueId| code.callers[code.program.function_of(maker)].len() <= 1;
            (owners[0].is_some() && owners[0] == owners[1])
                || (self.makers == other.makers && matches!(&self.makers[..], [only] if is_made_once(only)))
        };
        match (pairing, self.topic.zip(other.topic)) {
            (Pairing::All, _) => Some(true),
            (_, Some((own, theirs))) => (own == theirs).then_some(true),
            (Pairing::Topic, None) => Some(false),
            (Pairing::Name | Pairing::Object, None) if is_one() => Some(true),
            (Pairing::Name, None) => Some(false),
            (Pairing::Object, None) => {
                self.makers.iter().any(|it| other.makers.contains(it)).then_some(false)
            }
        }
    }
}

/// The channels to which a call hands a promise's rejection, as `load().catch(next)` does.
fn rejections<'a>(code: &Code<'a>, at: ValueId) -> Vec<(&'a Channel, End<'a>)> {
    let Some(call @ Call { receiver: Some(rejected), .. }) = code.program.values[at].as_call() else {
        return Vec::new();
    };
    let end = |mark: &'a Mark| match (&mark.meaning, &mark.place) {
        (Meaning::Sender(channel), Place::Operands(operands)) if operands[0] == Operand::Argument(0) => {
            Some((channel, End { parts: vec![(at, rejected, REJECTED.to_owned())], ..End::default() }))
        }
        _ => None,
    };
    code.error_handlers(call).flat_map(|it| code.marks_of(&code.names(it))).filter_map(end).collect()
}

impl Builder<'_> {
    pub fn channels(&mut self) {
        let code = self.code;
        let mut channels: BTreeMap<&Channel, [Vec<End<'_>>; 2]> = BTreeMap::new();
        for &(at, mark) in &code.marked.all {
            if let Meaning::Receiver(channel) = &mark.meaning {
                let end = Some(End::new(code, at, mark, channel.pairing)).filter(|it| !it.parts.is_empty());
                end.into_iter().for_each(|end| channels.entry(channel).or_default()[1].push(end));
            }
        }
        if channels.is_empty() {
            return;
        }
        for &(at, mark) in &code.marked.all {
            if let Meaning::Sender(channel) = &mark.meaning
                && let Some([senders, _]) = channels.get_mut(channel)
            {
                senders.push(End::new(code, at, mark, channel.pairing));
            }
        }
        for (channel, end) in code.instructions().flat_map(|at| rejections(code, at)) {
            channels.entry(channel).or_default()[0].push(end);
        }
        for (channel, [senders, receivers]) in channels {
            for (sender, receiver) in senders.iter().cartesian_product(&receivers) {
                let Some(is_sure) = sender.meets(code, receiver, channel.pairing) else { continue };
                let mode = if sender.is_beside(code, receiver) { Mode::Capture } else { Mode::Share };
                for ((at, sent, take), (_, target, put)) in
                    sender.parts.iter().cartesian_product(&receiver.parts)
                {
                    // Unlike a guess, a doubt does not shorten how far the data is followed.
                    self.with(if is_sure { Safety::NONE } else { Safety::DOUBT }, |this| {
                        this.edge(mode, *at, (*sent, take), (*target, put))
                    });
                }
            }
        }
        self.flush();
    }
}
