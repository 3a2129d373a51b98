//! Reads the keys of one function or method, fills in their defaults and rejects contradictions.

use toml::de::DeValue;

use super::function::{Callbacks, Effect, FunctionModel, Intrinsic, Stops};
use super::reader::{Reader, Value};
use super::syntax::parse_signature;
use super::taint::{TaintBase, TaintPart, TaintStep, parse_step};
use super::types::{Signature, Type};
use crate::source::Language;

pub(super) const KEYS: [&str; 13] = [
    "type",
    "effect",
    "callbacks",
    "rebinds",
    "modifies",
    "shares",
    "keeps",
    "waits",
    "sees_scope",
    "total",
    "stops",
    "intrinsic",
    "taint",
];

const EFFECTS: [(&str, Effect); 5] = [
    ("pure", Effect::Pure),
    ("reads", Effect::Reads),
    ("io", Effect::Io),
    ("modifies-self", Effect::ModifiesSelf),
    ("unknown", Effect::Unknown),
];

const STOPS: [(&str, Stops); 2] = [("raises", Stops::Raises), ("exits", Stops::Exits)];

/// Reads a table of keys, or a string that stands for `{ type = ... }`.
pub(super) fn function(
    reader: &mut Reader,
    name: String,
    receiver: Option<Type>,
    entry: &Value,
) -> Option<FunctionModel> {
    let (errors, language) = (reader.errors.len(), reader.language);
    let table = match entry.get_ref() {
        DeValue::String(_) => None,
        DeValue::Table(table) => Some(table),
        _ => return reader.mismatch(entry, "a table such as `{ type = \"(string) -> bool\" }`"),
    };
    for (key, _) in table.into_iter().flatten().filter(|(key, _)| !KEYS.contains(&key.get_ref().as_ref())) {
        reader.unknown::<()>(key.span(), "key", key.get_ref(), &KEYS);
    }
    let get = |key: &str| table.map_or((key == "type").then_some(entry), |table| table.get(key));
    if get("type").is_none() && reader.errors.len() == errors {
        let help = "add `type = \"(...any) -> any\"`, or a more exact one".to_owned();
        reader.fail::<()>(entry.span(), format!("`{name}` has no `type`"), help);
    }
    let signature = get("type").and_then(|value| {
        let text = reader.string(value)?;
        reader.parse(value.span(), text, parse_signature)
    });
    let effect = get("effect").and_then(|value| reader.choice(value, "effect", &EFFECTS));
    let callbacks =
        get("callbacks").and_then(|value| reader.choice(value, "kind of callbacks", &language.callbacks()));
    let intrinsic =
        get("intrinsic").and_then(|value| reader.choice(value, "intrinsic", language.intrinsics()));
    let stops = get("stops").and_then(|value| reader.choice(value, "way to stop", &STOPS));
    let modifies = get("modifies").and_then(|value| reader.natural(value));
    let [rebinds, shares, keeps, waits, sees_scope, total] =
        ["rebinds", "shares", "keeps", "waits", "sees_scope", "total"]
            .map(|key| get(key).and_then(|value| reader.boolean(value)));
    if let Some(value) = get("rebinds").filter(|_| language == Language::JavaScript) {
        reader.fail::<()>(value.span(), "no JavaScript method can rebind its receiver", None);
    }
    let signature = signature.filter(|_| reader.errors.len() == errors)?;

    let effect = effect.unwrap_or(Effect::Unknown);
    let takes_function =
        signature.parameters.iter().any(|ty| ty.contains(&|part| matches!(part, Type::Function(_))));
    let [(_, deferred), ..] = language.callbacks();
    let mut model = FunctionModel {
        name: name.into(),
        effect,
        callbacks: callbacks.unwrap_or(if takes_function { deferred } else { Callbacks::Never }),
        // A string cannot change in place.
        rebinds: rebinds.unwrap_or(
            language == Language::Yak && effect == Effect::ModifiesSelf && receiver == Some(Type::String),
        ),
        modifies,
        shares: shares.unwrap_or(false),
        keeps: keeps.unwrap_or(match effect {
            Effect::Pure | Effect::Reads => false,
            Effect::Io | Effect::Unknown => true,
            Effect::ModifiesSelf => !signature.parameters.iter().any(Type::has_variable),
        }),
        waits: waits.unwrap_or(false),
        sees_scope: sees_scope.unwrap_or(false),
        total: total.unwrap_or(false),
        stops,
        intrinsic,
        taint: None,
        receiver,
        signature,
    };
    model.taint = get("taint").and_then(|value| taint(reader, value, &model));
    for (key, message) in contradictions(&model, language) {
        reader.fail::<()>(get(key).unwrap_or(entry).span(), message, None);
    }
    if let Some(letter) = unbound_variable(&model) {
        let help = "use it in a parameter or the receiver too, or write `any`".to_owned();
        let message = format!("nothing gives the type variable `{letter}` a value");
        reader.fail::<()>(get("type")?.span(), message, help);
    }
    Some(model)
}

/// Reads a taint summary, whose places must exist in a call of `model`.
fn taint(reader: &mut Reader, value: &Value, model: &FunctionModel) -> Option<Vec<TaintStep>> {
    let wanted = "an array of steps, such as `[\"0 -> result\"]`";
    let items = value.get_ref().as_array().or_else(|| reader.mismatch(value, wanted))?;
    let step = |item: &Value| {
        let text = reader.string(item)?;
        let step = reader.parse(item.span(), text, |text, _| parse_step(text))?;
        let key =
            |part| if let TaintPart::Entry(index) = part { Some(TaintBase::Argument(index)) } else { None };
        let places = [step.from, step.to].into_iter().flat_map(|place| [Some(place.base), key(place.part)]);
        match places.flatten().find_map(|place| missing_place(model, place)) {
            Some(message) => reader.fail(item.span(), message, None),
            None => Some(step),
        }
    };
    Some(items.iter().filter_map(step).collect())
}

/// Why a call of `model` has no such place.
fn missing_place(model: &FunctionModel, place: TaintBase) -> Option<String> {
    let (index, parameter) = match place {
        TaintBase::Result | TaintBase::Nothing => return None,
        TaintBase::Receiver => {
            return model.receiver.is_none().then(|| "only a method has a receiver".into());
        }
        TaintBase::Argument(index) | TaintBase::ArgumentsFrom(index) | TaintBase::CallbackResult(index) => {
            (index, None)
        }
        TaintBase::CallbackParameter { argument, parameter } => (argument, Some(parameter)),
    };
    let Some(ty) = model.signature.parameter(index as usize) else {
        return Some(format!("there is no argument {index}; the first is 0"));
    };
    if matches!(place, TaintBase::Argument(_) | TaintBase::ArgumentsFrom(_)) {
        return None;
    }
    let fits = |part: &Type| match part {
        Type::Function(Some(callback)) => {
            parameter.is_none_or(|at| callback.parameter(at as usize).is_some())
        }
        _ => matches!(part, Type::Function(None) | Type::Any | Type::Variable(_)),
    };
    let members = if let Type::Union(members) = ty { members } else { std::slice::from_ref(ty) };
    (!members.iter().any(fits)).then(|| match parameter {
        Some(at) => format!("argument {index} is not a function with a parameter {at}"),
        None => format!("argument {index} is not a function"),
    })
}

/// Each key that cannot be true beside the others, and why.
fn contradictions(
    model: &FunctionModel,
    language: Language,
) -> impl Iterator<Item = (&'static str, &'static str)> {
    let Signature { parameters, variadic, results } = &model.signature;
    let is_yak = language == Language::Yak;
    let (is_method, is_pure) = (model.receiver.is_some(), model.effect == Effect::Pure);
    let modifies_self = model.effect == Effect::ModifiesSelf;
    let only_computes = is_pure || model.effect == Effect::Reads;
    let modified = model.modifies.map(|index| model.signature.parameter(index));
    let is_open = |part: &Type| {
        matches!(part, Type::Function(_) | Type::Any | Type::Variable(_))
            || matches!(part, Type::Named(_) | Type::OrderedMap | Type::Instance(_) | Type::Object)
    };
    let may_be_function = |ty: &Type| ty.contains(&is_open);
    let is_immutable = |ty: &Type| {
        matches!(ty, Type::Nil | Type::Bool | Type::Int | Type::Byte | Type::Float | Type::String)
            || matches!(ty, Type::Undefined | Type::Null | Type::Number | Type::BigInt | Type::Symbol)
    };
    let is_length = only_computes
        && !variadic
        && parameters.len() == usize::from(!is_method)
        && results.as_slice() == [Type::Int];
    [
        (
            modifies_self && !is_method,
            "effect",
            "only a method can be `modifies-self`; a function names its argument in `modifies`",
        ),
        (model.rebinds && !modifies_self, "rebinds", "`rebinds` needs `effect = \"modifies-self\"`"),
        (
            modifies_self && !is_yak && model.receiver.as_ref().is_some_and(is_immutable),
            "effect",
            "a receiver of this type cannot be changed",
        ),
        (
            modifies_self && is_yak && !model.rebinds && model.receiver == Some(Type::String),
            "rebinds",
            "a string cannot change in place, so a method that modifies it rebinds it",
        ),
        (modified == Some(None), "modifies", "there is no such argument; the first is 0"),
        (
            modified.flatten().is_some_and(is_immutable),
            "modifies",
            "an argument of this type cannot be changed",
        ),
        (is_pure && modified.is_some(), "modifies", "a `pure` call cannot change an argument"),
        (is_pure && model.sees_scope, "sees_scope", "a `pure` call cannot see its caller's variables"),
        (is_pure && model.keeps, "keeps", "a `pure` call cannot keep its arguments"),
        (only_computes && model.waits, "waits", "a call that waits cannot be `pure` or `reads`; write `io`"),
        (
            model.shares && !is_method && parameters.is_empty(),
            "shares",
            "there is no receiver or argument to share storage with",
        ),
        (
            model.callbacks != Callbacks::Never && !parameters.iter().any(may_be_function),
            "callbacks",
            "no parameter can hold a function",
        ),
        (
            model.intrinsic == Some(Intrinsic::Length) && !is_length,
            "intrinsic",
            "a length is `pure` or `reads`, takes just the receiver or one argument, and gives `int`",
        ),
        (
            matches!(
                model.intrinsic,
                Some(Intrinsic::Define | Intrinsic::Assign | Intrinsic::SetPrototype | Intrinsic::Lock)
            ) && model.modifies != Some(0),
            "intrinsic",
            "such a call changes its first argument, so it needs `modifies = 0`",
        ),
        (
            model.intrinsic == Some(Intrinsic::Inherits)
                && (model.modifies, model.effect) != (Some(0), Effect::Unknown),
            "intrinsic",
            "such a call changes its first argument and that one's prototype, so it needs `modifies = 0` and no `effect`",
        ),
        (model.total && model.stops.is_some(), "total", "a call that stops is not `total`"),
        (
            matches!(
                (model.intrinsic, parameters.len(), is_method),
                (Some(Intrinsic::Store), 0 | 1 | 3.., _)
                    | (Some(Intrinsic::Fetch), 0 | 2.., _)
                    | (Some(Intrinsic::Store | Intrinsic::Fetch), _, false)
            ),
            "intrinsic",
            "a store is a method that takes a key and a value, and a fetch one that takes a key",
        ),
        (
            model.forwards() && model.receiver != Some(Type::Function(None)),
            "intrinsic",
            "only a method of `function` can call or bind its receiver",
        ),
    ]
    .into_iter()
    .filter_map(|(holds, key, message)| holds.then_some((key, message)))
}

/// A variable that the call hands out, in a result or to a callback, and never receives.
fn unbound_variable(model: &FunctionModel) -> Option<char> {
    let (mut received, mut handed_out) = (Vec::new(), Vec::new());
    if model.receiver == Some(Type::OrderedMap) {
        received.extend(['K', 'V']);
    }
    for ty in model.signature.parameters.iter().chain(&model.receiver) {
        collect_variables(ty, &mut received, &mut handed_out);
    }
    for ty in &model.signature.results {
        collect_variables(ty, &mut handed_out, &mut received);
    }
    received.sort_unstable();
    handed_out.into_iter().find(|letter| received.binary_search(letter).is_err())
}

/// Sorts variables by the way their values travel: along with a value of type `ty`, or against it.
fn collect_variables(ty: &Type, along: &mut Vec<char>, against: &mut Vec<char>) {
    match ty {
        Type::Variable(letter) => along.push(*letter),
        Type::List(element) | Type::Array(element) | Type::Channel(element) => {
            collect_variables(element, along, against)
        }
        Type::Map(key, value) => {
            collect_variables(key, along, against);
            collect_variables(value, along, against);
        }
        Type::Function(Some(signature)) => {
            signature.parameters.iter().for_each(|part| collect_variables(part, against, along));
            signature.results.iter().for_each(|part| collect_variables(part, along, against));
        }
        Type::Union(members) => members.iter().for_each(|member| collect_variables(member, along, against)),
        _ => {}
    }
}
