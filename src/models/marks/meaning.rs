//! What a mark says, by its section and its key.

use std::sync::Arc;

use strum::VariantArray;

use super::hazard::{Hazard, Labels};
use super::pattern::{Fault, Place};
use crate::models::syntax::Mistake;
use crate::models::taint::parse_step;
use crate::models::{Callbacks, Effect, FunctionModel, Signature, TaintStep, Type};
use crate::source::did_you_mean;

pub(super) const FLOWS: &str = "flows";
pub(in crate::models) const SECTIONS: [&str; 9] =
    ["types", "sources", "sinks", "sanitizers", "guards", "senders", "receivers", "operations", FLOWS];

const SOURCES: [&str; 10] =
    ["remote", "browser", "server", "library", "script", "stored", "listing", "archive", "dom", "local"];

/// Each is a hazard, and after a slash what sets it apart for the checks.
const SINKS: &[&str] = &[
    "command",
    "command/program",
    "command/arguments",
    "code",
    "code/eval",
    "code/template",
    "code/module",
    "code/sandboxed",
    "code/script",
    "code/timer",
    "sql",
    "sql/maybe",
    "nosql",
    "nosql/expression",
    "path",
    "path/write",
    "path/probe",
    "url",
    "redirect",
    "redirect/browser",
    "html",
    "html/typed",
    "html/type",
    "html/dom",
    "html/selector",
    "html/maybe",
    "pattern",
];

#[derive(Clone, Debug)]
pub(crate) enum Meaning {
    /// The value goes by this name too.
    Type(Arc<str>),
    Source(&'static str),
    Sink(&'static str),
    Sanitizer(Labels),
    /// If the call gives this truth, its operand lacks the labels.
    Guard(bool, Labels),
    /// What is given here comes out at the channel's receivers.
    Sender(Channel),
    Receiver(Channel),
    Operation(Operation),
    /// A taint summary.
    Flow(Arc<FunctionModel>),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Channel {
    name: Arc<str>,
    pub pairing: Pairing,
}

/// Which of a channel's receivers a sender reaches.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, VariantArray, strum::EnumString, strum::IntoStaticStr,
)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Pairing {
    All,
    /// Those of the same object.
    Object,
    /// Those with the same text in the argument before the marked one.
    Topic,
    /// Those whose objects were made with the same text as the first argument.
    Name,
}

impl Channel {
    fn parse(key: &str) -> Result<Channel, Mistake> {
        let (name, word) = key.rsplit_once('/').unwrap_or((key, Pairing::All.into()));
        let word =
            choose("way to pair senders and receivers", word, Pairing::VARIANTS.iter().map(<&str>::from));
        let word = word.map_err(|mistake| Mistake { range: name.len() + 1..key.len(), ..mistake })?;
        Ok(Channel { name: name.into(), pairing: word.parse().expect("the word was chosen from these") })
    }
}

/// What a call does, for reading tests, texts and schemas. docs/marks.md lists the operands of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Operation {
    Contains,
    IndexOf,
    StartsWith,
    EndsWith,
    Matches,
    Captures,
    IsNumber,
    IsNan,
    Every,
    Any,
    Visits,
    FindsIndex,
    Owns,
    Searches,
    Splits,
    Picks,
    Shortens,
    Embeds,
    Filter,
    Finds,
    Narrows,
    Gathers,
    Defers,
    Continues,
    Loosens,
    Truth,
    Asserts,
    Stops,
    Restates,
    Text,
    Parent,
    Decodes,
    Record,
    Normalizes,
    Resolves,
    Nests,
    Relative,
    ParsesUrl,
    Host,
    InspectsHost,
    Rewrites,
    UrlPath,
    Separator,
    Replaces,
    ReplacesAll,
    EscapesHtml,
    EscapesUrl,
    Quotes,
    Joins,
    Formats,
    Compiles,
    Collects,
    Values,
    Adds,
    Slices,
    Fills,
    Reorders,
    Promisifies,
    Loads,
    Instance,
    Instances,
    Shared,
    Provides,
    Fetches,
    HoldsServices,
    CleansRequests,
    ChecksField,
    Demands,
    DemandsPart,
    NamesPart,
    Refills,
    Drains,
    Pipes,
    ReadsStream,
    Digests,
    ReadsPath,
    Relays,
    RunsTasks,
    ReadsVerdicts,
    HasNoErrors,
    Follows,
    FitsExactly,
    FallsThrough,
    KeepsPath,
    Character,
    OverridesMethod,
    Intercepts,
    Supplies,
    Confines,
    Shells,
    Descends,
    Plucks,
    Expects,
    Chains,
    SetsState,
    Validates,
    Judges,
    AdmitsOthers,
    Reports,
    Accepted,
    Rejected,
    SchemaHarmless,
    SchemaCoerces,
    SchemaJson,
    SchemaChoice,
    SchemaAddress,
    SchemaText,
    SchemaPattern,
    SchemaObject,
    SchemaList,
    SchemaRefines,
    SchemaLimits,
    SchemaTransforms,
    SchemaPicks,
    SchemaOmits,
}

fn choose(
    what: &str,
    word: &str,
    known: impl Iterator<Item = &'static str> + Clone,
) -> Result<&'static str, Mistake> {
    known.clone().find(|it| *it == word).ok_or_else(|| Mistake {
        range: 0..word.len(),
        message: format!("unknown {what} `{word}`"),
        help: did_you_mean(word, known.clone())
            .or_else(|| Some(format!("write one of `{}`", Vec::from_iter(known).join("`, `")))),
    })
}

fn labels(word: &str) -> Result<Labels, Mistake> {
    let hazards = Hazard::VARIANTS[Hazard::Command as usize..=Hazard::Key as usize].iter().map(<&str>::from);
    let word = choose("hazard", word, hazards.chain(["all", "text"]))?;
    Ok(match word.parse() {
        Ok(Hazard::Key) => Labels::of_keys(),
        Ok(Hazard::Path) => Labels::of_paths(),
        Ok(hazard) => Labels::of([hazard]),
        Err(_) if word == "text" => Labels::MODELLED & !Labels::of([Hazard::Url, Hazard::Redirect]),
        Err(_) => Labels::MODELLED,
    })
}

impl Meaning {
    pub(super) fn parse(section: &str, key: &str) -> Result<Meaning, Mistake> {
        Ok(match section {
            "types" => Meaning::Type(key.into()),
            "sources" => Meaning::Source(choose("kind of source", key, SOURCES.into_iter())?),
            "sinks" => Meaning::Sink(choose("kind of sink", key, SINKS.iter().copied())?),
            "sanitizers" => Meaning::Sanitizer(labels(key)?),
            "guards" => Meaning::Guard(!key.starts_with('!'), labels(key.trim_start_matches('!'))?),
            "senders" => Meaning::Sender(Channel::parse(key)?),
            "receivers" => Meaning::Receiver(Channel::parse(key)?),
            _ => {
                let word = choose("operation", key, Operation::VARIANTS.iter().map(<&str>::from))?;
                Meaning::Operation(word.parse().expect("the word was chosen from these"))
            }
        })
    }

    /// Fails if such a place cannot have this meaning.
    pub(super) fn admits(&self, place: &Place) -> Result<(), Fault> {
        match (self, place) {
            (Meaning::Sink(_), Place::Operands(_) | Place::Assigned | Place::Returned(_))
            | (Meaning::Guard(..), Place::Operands(_))
            | (Meaning::Sender(_), Place::Operands(_) | Place::Assigned | Place::Returned(Some(_)))
            | (Meaning::Receiver(_), Place::Value | Place::Callback(..))
            | (Meaning::Flow(_), Place::Value)
            | (
                Meaning::Sanitizer(_) | Meaning::Operation(_),
                Place::Value | Place::Operands(_) | Place::Assigned,
            ) => Ok(()),
            (Meaning::Sink(_), _) => Err((
                "a sink is an argument, an assignment or a result",
                "write `name(0)`, `name =` or `name(0) result`",
            )),
            (Meaning::Sender(_), _) => Err((
                "a sender is an argument, an assignment or a callback's result",
                "write `name(0)`, `name =` or `name(0) result`",
            )),
            (Meaning::Receiver(_), _) => Err((
                "a receiver is a value or a parameter of a callback",
                "write `name`, `name()` or `name(0)(0)`",
            )),
            (Meaning::Guard(..), _) => Err(("a guard names the argument that it tests", "write `name(0)`")),
            (Meaning::Flow(_), _) => {
                Err(("a flow is under a function's name alone", "leave out the parentheses"))
            }
            (Meaning::Sanitizer(_) | Meaning::Operation(_), _) => Err((
                "this cannot be a parameter",
                "write `name()` for a result, or `name(0)` for an argument",
            )),
            (Meaning::Type(_), Place::Each) => {
                Err(("only a source can be what a loop gives", "leave out `each`"))
            }
            (_, Place::Operands(_) | Place::Assigned | Place::Returned(_)) => Err((
                "a source or a type is what a library gives, and not what it is given",
                "write `name()` for a result, or `name(0)(1)` for a parameter of a callback",
            )),
            _ => Ok(()),
        }
    }
}

/// The model of a function of which only the flows are known.
pub(super) fn summary(name: &str, steps: Vec<TaintStep>) -> FunctionModel {
    FunctionModel {
        name: name.into(),
        receiver: None,
        signature: Signature { parameters: vec![Type::Any], variadic: true, results: vec![Type::Any] },
        effect: Effect::Unknown,
        callbacks: Callbacks::Now,
        rebinds: false,
        modifies: None,
        shares: false,
        keeps: true,
        waits: false,
        sees_scope: false,
        total: false,
        stops: None,
        intrinsic: None,
        taint: Some(steps),
    }
}

pub(super) fn flow(name: &str, steps: &[&str]) -> Result<Meaning, Mistake> {
    let steps = steps.iter().map(|text| parse_step(text)).collect::<Result<_, _>>()?;
    Ok(Meaning::Flow(Arc::new(summary(name, steps))))
}
