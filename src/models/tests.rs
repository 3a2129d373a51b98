//! Loading model files, their mistakes, and the shipped models of Yak.

use pretty_assertions::assert_eq;

use super::syntax::{Mistake, parse_signature};
use super::*;
use crate::source::SourceMap;

mod javascript;
mod summaries;

fn parse_type(text: &str) -> Result<Type, Mistake> {
    syntax::parse_type(text, Language::Yak)
}

fn with(body: &str) -> Models {
    let mut models = Models::yak();
    models.add(FileId(0), &format!("language = \"yak\"\n{body}")).unwrap();
    models
}

fn function<'a>(models: &'a Models, name: &str) -> &'a FunctionModel {
    match models.global(name) {
        Some(Item::Function(model)) => model,
        other => panic!("{name} is {other:?}"),
    }
}

/// Each error of a file, as `text under the span: message; help`.
fn errors(text: &str) -> Vec<String> {
    let mut sources = SourceMap::default();
    let file = sources.add("models.toml", text);
    let describe = |error: &Diagnostic| {
        assert!(error.render(&sources, false).contains("models.toml"));
        let help = error.help.as_ref().map_or(String::new(), |help| format!("; {help}"));
        format!("{}: {}{help}", sources.text(error.span), error.message)
    };
    AllModels::default().add(file, text).err().unwrap_or_default().iter().map(describe).collect()
}

/// Holds each entry of a section against the start of its only error.
#[track_caller]
fn rejects(section: &str, cases: &[(&str, &str)]) {
    rejects_in("yak", section, cases);
}

#[track_caller]
fn rejects_in(language: &str, section: &str, cases: &[(&str, &str)]) {
    for (entry, expected) in cases {
        let found = errors(&format!("language = \"{language}\"\n[{section}]\n{entry}\n"));
        assert!(found.len() == 1 && found[0].starts_with(expected), "{entry}\n{found:#?}");
    }
}

#[test]
fn the_index_gives_what_the_full_loader_gives() {
    for language in Language::ALL {
        let (index, models) = (shipped::of(language), Models::new(language));
        let (mut entries, mut entry_points, mut self_modifying) = (FxHashSet::default(), Vec::new(), 0);
        for (name, text) in &shipped_files(language) {
            assert_eq!(errors(text), [""; 0], "{name}");
            let file = load::file(FileId(0), text, &[language]).unwrap();
            entry_points.extend(file.entry_points);
            for load::Definition { space, owner, name, entry, .. } in file.definitions {
                assert_eq!(index.get(space, &owner, &name), Some(&entry));
                let parent = split_name(&owner).0;
                assert!(space != Space::Global || parent.is_empty() || index.has_module(parent), "{owner}");
                if entry.function().is_some_and(|model| model.effect == Effect::ModifiesSelf) {
                    assert!(models.may_modify_self(&name), "{owner}.{name}");
                    self_modifying += 1;
                }
                assert!(entries.insert((space, owner, name)), "an entry is in two files");
            }
        }
        // A user's file would have these skipped.
        let helpers = ["__importDefault", "__importStar"].map(|it| index.get(Space::Global, "tslib", it));
        let count = entries.len() + helpers.iter().flatten().count();
        assert_eq!((index.len(), index.self_modifying.len()), (count, self_modifying));
        assert_eq!(index.entry_points, entry_points.iter().map(AsRef::as_ref).collect::<Vec<&str>>());
    }
}

/// The name and text of each file of a language's shipped models.
fn shipped_files(language: Language) -> Vec<(String, String)> {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("rules/models").join(language.name());
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| (path.display().to_string(), std::fs::read_to_string(path).unwrap())).collect()
}

/// A pure call's result must not depend on an object that can change between two calls.
#[test]
fn no_shipped_pure_function_takes_a_container() {
    let is_container =
        |ty: &Type| matches!(ty, Type::Bytes | Type::List(_) | Type::Map(..) | Type::OrderedMap | Type::Any);
    let has_container = |ty: &Type| ty.contains(&is_container);
    let mut found = Vec::new();
    for (_, text) in &shipped_files(Language::Yak) {
        for definition in load::file(FileId(0), text, &[Language::Yak]).unwrap().definitions {
            if let Model::Function(model) = definition.entry
                && model.effect == Effect::Pure
                && model.signature.parameters.iter().chain(&model.receiver).any(has_container)
            {
                found.push(model.name.into_string());
            }
        }
    }
    // These ask only what kind of value they are given.
    assert_eq!(found, ["callable", "type", "typeof", "dyn.IsYakFunc"]);
}

#[test]
fn shipped_globals_are_found() {
    let models = Models::yak();
    assert_eq!(models.global("poc"), Some(Item::Module));
    assert_eq!(models.global("YAK_MAIN"), Some(Item::Value(&Type::Bool)));
    for missing in ["", "poc.", ".len", "poc.Nothing", "nothing", "list.Push", "http.Response.StatusCode"] {
        assert_eq!(models.global(missing), None, "{missing}");
    }
    let http = function(&models, "poc.HTTP");
    assert_eq!(http.signature.to_string(), "(any, ...poc.PocConfigOption) -> (bytes, bytes, error)");
    assert_eq!((http.effect, http.waits), (Effect::Io, true));
    assert_eq!(function(&models, "str.ToUpper").effect, Effect::Pure);
    assert_eq!(function(&models, "len").intrinsic, Some(Intrinsic::Length));
    assert_eq!(function(&models, "poc.afterSaveHandler").callbacks, Callbacks::Later);
    assert_eq!(function(&models, "x.Sort").modifies, Some(0));
    assert!(function(&models, "eval").sees_scope && !function(&models, "println").keeps);
    assert!(models.is_entry_point("mirrorHTTPFlow") && !models.is_entry_point("main"));
    assert_eq!(models.members("env"), ["Get", "Set"]);
    assert!(["len", "poc"].iter().all(|name| models.members("").contains(name)));
}

#[test]
fn what_varies_between_calls_is_io() {
    let models = Models::yak();
    for name in [
        "randstr",
        "time.Now",
        "str.RandStr",
        "codec.EncodeChunked",
        "codec.AESGCMEncrypt",
        "sync.NewMutex",
        "cli.String",
        "poc.GetHTTPPacketHeader",
    ] {
        assert_eq!(function(&models, name).effect, Effect::Io, "{name}");
    }
    assert_eq!(models.method(Receiver::String, "Shuffle").unwrap().effect, Effect::Io);
    assert_eq!(models.method(Receiver::Map, "Keys").unwrap().effect, Effect::Io);
}

#[test]
fn shipped_methods_and_fields_are_found() {
    let models = Models::yak();
    let keys = models.method(Receiver::Map, "Keys").unwrap();
    assert_eq!((&*keys.name, keys.signature.to_string().as_str()), ("map.Keys", "() -> []K"));
    assert_eq!(keys.receiver.as_ref().unwrap().to_string(), "map[K]V");
    assert_eq!(models.method(Receiver::Bytes, "Push"), None);
    assert_eq!(models.method(Receiver::Named("io.Reader"), "Read").unwrap().modifies, Some(0));
    assert_eq!(models.field("http.Response", "StatusCode"), Some(&Type::Int));
    assert!(models.may_rebind("Push") && models.may_modify_self("Sort") && !models.may_rebind("Sort"));
    assert!(!models.may_modify_self("Keys"));
}

#[test]
fn defaults_follow_the_effect_and_the_type() {
    let models = with(
        r#"[functions]
        bare = "(any)"
        later = { type = "([](() -> nil))", effect = "io" }
        looks = { type = "(any) -> int", effect = "reads" }
        [methods]
        "[]T.Put" = { type = "(T)", effect = "modifies-self" }
        "string.join" = { type = "(any)", effect = "modifies-self" }"#,
    );
    let summary = |model: &FunctionModel| (model.effect, model.callbacks, model.keeps, model.rebinds);
    assert_eq!(summary(function(&models, "bare")), (Effect::Unknown, Callbacks::Never, true, false));
    assert_eq!(summary(function(&models, "later")), (Effect::Io, Callbacks::Later, true, false));
    assert_eq!(summary(function(&models, "looks")), (Effect::Reads, Callbacks::Never, false, false));
    let method = |receiver, name| summary(models.method(receiver, name).unwrap());
    assert_eq!(method(Receiver::List, "Put"), (Effect::ModifiesSelf, Callbacks::Never, false, false));
    assert_eq!(method(Receiver::String, "join"), (Effect::ModifiesSelf, Callbacks::Never, true, true));
    assert!(models.may_rebind("join"));
}

#[test]
fn added_entries_replace_shipped_ones() {
    let models = with(
        r#"entry_points = ["onStart"]
        [values]
        len = "int"
        "env.Home" = "string"
        "a.b.c" = "bool"
        [methods]
        "[]E.Push" = { type = "(E)", effect = "reads" }"#,
    );
    assert_eq!(models.global("len"), Some(Item::Value(&Type::Int)));
    assert_eq!(models.members("env"), ["Get", "Home", "Set"]);
    assert_eq!((models.global("a"), models.members("a")), (Some(Item::Module), vec!["b"]));
    assert!(!models.may_modify_self("Push") && models.may_modify_self("Append"));
    assert!(models.is_entry_point("onStart") && models.is_entry_point("handle"));
    assert!(Models::yak().may_rebind("Push"));
}

#[test]
fn a_file_with_a_mistake_adds_nothing() {
    let mut models = Models::yak();
    let text = "language = 'yak'\nentry_points = ['e']\n[values]\ngood = 'int'\nbad = 'strng'\nworse = 1";
    assert_eq!(models.add(FileId(0), text).unwrap_err().len(), 2);
    assert!(models.global("good").is_none() && !models.is_entry_point("e"));
}

#[test]
fn private_names_are_skipped() {
    let models = with("[functions]\n'$add' = 1\n_x = '('\n'lib._y' = '()'\n[methods]\n'map[K]V._z' = '()'");
    assert!(["$add", "_x", "lib._y", "lib"].iter().all(|name| models.global(name).is_none()));
    assert_eq!(models.method(Receiver::Map, "_z"), None);
}

#[test]
fn mistakes_in_the_header_are_named() {
    for (text, expected) in [
        ("", ": this model file names no language"),
        ("language = 'yakk'", "'yakk': unknown language `yakk`; did you mean `yak`?"),
        ("language = 'typescript'", "'typescript': TypeScript has no models of its own"),
        ("language = 'yak'\nversion = 2\nnew = 1", "2: unknown model version 2"),
        ("language = 'yak'\n[function]", "function: unknown key `function`; did you mean `functions`?"),
        ("language = 'yak'\nvalues = []", "[]: expected a table, found an array"),
        ("language = 'yak'\nentry_points = ['a b']", "'a b': this is not the name of a function"),
        ("language = 'yak'\nlanguage = 'yak'", "language: invalid TOML: duplicate key"),
        ("language = 'yak'\n[values]\nf = 'int'\n[functions]\nf = '()'", "f: `f` is defined twice"),
    ] {
        let found = errors(text);
        assert!(found.len() == 1 && found[0].starts_with(expected), "{text}\n{found:#?}");
    }
}

#[test]
fn mistakes_in_keys_are_named() {
    rejects(
        "functions",
        &[
            ("f = { type = '()', efect = 'io' }", "efect: unknown key `efect`; did you mean `effect`?"),
            ("f = { type = '()', effect = 'puer' }", "'puer': unknown effect `puer`; did you mean `pure`?"),
            ("f = { type = '()', waits = 'yes' }", "'yes': expected `true` or `false`, found a string"),
            ("f = { type = '(any)', modifies = -1 }", "-1: this number is negative"),
            ("f = { effect = 'io' }", "{ effect = 'io' }: `f` has no `type`"),
            ("f = 3", "3: expected a table"),
            ("lib.f = { type = '()' }", "lib.f: a name with a dot needs quotes; write `\"lib.f\"`"),
            ("'lib..f' = '()'", "'lib..f': this is not a valid name"),
            ("entry_points = ['f']", "entry_points: `entry_points` is inside a section"),
        ],
    );
}

#[test]
fn contradictions_are_errors() {
    rejects(
        "functions",
        &[
            ("f = { type = '(any)', effect = 'modifies-self' }", "'modifies-self': only a method"),
            ("f = { type = '(any)', rebinds = true }", "true: `rebinds` needs"),
            ("f = { type = '(any)', modifies = 1 }", "1: there is no such argument"),
            ("f = { type = '(string)', modifies = 0 }", "0: an argument of this type cannot be changed"),
            ("f = { type = '(any)', effect = 'pure', modifies = 0 }", "0: a `pure` call cannot change"),
            ("f = { type = '(any)', effect = 'pure', keeps = true }", "true: a `pure` call cannot keep"),
            ("f = { type = '()', effect = 'pure', sees_scope = true }", "true: a `pure` call cannot see"),
            ("f = { type = '()', effect = 'reads', waits = true }", "true: a call that waits"),
            ("f = { type = '()', shares = true }", "true: there is no receiver or argument"),
            ("f = { type = '(int)', callbacks = 'now' }", "'now': no parameter can hold a function"),
            ("f = { type = '(any) -> int', intrinsic = 'length' }", "'length': a length is"),
        ],
    );
    let in_place = "'string.f' = { type = '()', effect = 'modifies-self', rebinds = false }";
    rejects("methods", &[(in_place, "false: a string cannot change in place")]);
}

#[test]
fn mistakes_in_types_point_inside_the_string() {
    rejects(
        "functions",
        &[
            ("f = '(中.文, strng)'", "strng: unknown type `strng`; did you mean `string`?"),
            ("f = '(float64)'", "float64: unknown type `float64`; did you mean `float`?"),
            ("f = \"(\\u0069nt, strng)\"", "\"(\\u0069nt, strng)\": unknown type `strng`"),
            ("f = 'int'", "i: expected `(`, found `i`"),
            ("f = '(int'", ": expected `,` or `)`, found the end of the type"),
            ("f = '(...int, int)'", "i: expected `)`, found `i`; only the last parameter"),
            ("f = '() -> (...int)'", "(...int): a result cannot have `...`"),
            ("f = '() -> int, error'", ",: expected the end of the type"),
            ("f = '(T) -> U'", "'(T) -> U': nothing gives the type variable `U` a value"),
            ("f = '((T) -> ()) -> T'", "'((T) -> ()) -> T': nothing gives the type variable `T` a value"),
            ("f = '((T) -> bool)'", "'((T) -> bool)': nothing gives the type variable `T` a value"),
        ],
    );
    rejects("values", &[("v = '[]T'", "'[]T': only functions and methods")]);
    rejects("fields", &[("'string.f' = 'int'", "'string.f': `string` cannot have fields")]);
    rejects(
        "methods",
        &[
            ("f = '()'", "f: this name does not say which type"),
            ("'strng.f' = '()'", "strng: unknown type `strng`"),
            ("'int.f' = '()'", "'int.f': `int` cannot have methods"),
            ("'[]int.f' = '()'", "'[]int.f': a member cannot belong to `[]int` alone"),
            ("'[]T.f' = '()'\n'[]U.f' = '()'", "'[]U.f': `f` is defined twice"),
        ],
    );
}

#[test]
fn deep_types_are_refused() {
    for piece in ["[]", "(", "() -> ", "() -> (", "chan ", "map["] {
        let mistake = parse_type(&piece.repeat(100_000)).unwrap_err();
        assert!(mistake.message.contains("nests more than"), "{piece}: {mistake:?}");
    }
}

#[test]
fn parentheses_group_or_list() {
    for (written, printed) in [
        ("(any)", "(any) -> ()"),
        ("(T | nil)", "(T | nil) -> ()"),
        ("((int), []byte,) -> (string)", "((int) -> (), bytes) -> string"),
        ("() -> (int | nil | int)", "() -> int | nil"),
        ("() -> (int) -> int | nil", "() -> (int) -> int | nil"),
        ("() -> []int | nil", "() -> []int | nil"),
    ] {
        assert_eq!(parse_signature(written, Language::Yak).unwrap().to_string(), printed);
    }
}

fn random_type(rng: &mut fastrand::Rng, depth: usize) -> Type {
    let part = |rng: &mut fastrand::Rng| random_type(rng, depth - 1);
    match rng.usize(..if depth == 0 { 3 } else { 9 }) {
        0 => rng.choice([Type::Any, Type::Nil, Type::Bytes, Type::Function(None)]).unwrap(),
        1 => Type::Variable(rng.uppercase()),
        2 => Type::Named("http.Response".into()),
        3 => Type::List(Box::new(part(rng))),
        4 => Type::Map(Box::new(part(rng)), Box::new(part(rng))),
        5 => Type::Channel(Box::new(part(rng))),
        6 => match part(rng) {
            Type::Union(members) => Type::Union(members),
            other if rng.bool() => Type::Union(vec![other, Type::Int]),
            other => Type::Union(vec![Type::Int, other]),
        },
        _ => {
            let [parameters, results]: [Vec<Type>; 2] =
                [(); 2].map(|()| (0..rng.usize(..3)).map(|_| part(rng)).collect());
            let variadic = !parameters.is_empty() && rng.bool();
            Type::Function(Some(Box::new(Signature { parameters, variadic, results })))
        }
    }
}

#[test]
fn printed_types_parse_back() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let ty = random_type(&mut rng, 4);
        assert_eq!(parse_type(&ty.to_string()).unwrap(), ty, "{ty}");
    }
}

/// The example of the manual, which also seeds the damaged files.
fn documented_example() -> &'static str {
    let (_, rest) = include_str!("../../docs/models.md").split_once("```toml").unwrap();
    rest.split_once("```").unwrap().0
}

#[test]
fn the_documented_example_loads_with_either_line_ending() {
    assert_eq!(errors(documented_example()), [""; 0]);
    assert_eq!(errors(&documented_example().replace('\n', "\r\n")), [""; 0]);
}

#[test]
fn damaged_files_give_errors_that_can_be_drawn() {
    let mut rng = fastrand::Rng::with_seed(2);
    let mut rejected = 0;
    for _ in 0..400 {
        let mut text: Vec<char> = documented_example().chars().collect();
        let at = rng.usize(..text.len());
        match rng.u8(..3) {
            0 => text.truncate(at),
            1 => _ = text.remove(at),
            _ => text[at] = rng.choice("\"'()[]{}.,|=\n\\中\0".chars().collect::<Vec<_>>()).unwrap(),
        }
        rejected += usize::from(!errors(&String::from_iter(text)).is_empty());
    }
    assert!(rejected > 200, "{rejected}");
}

#[test]
fn aliases_and_patches_add_to_the_shipped_ones() {
    let mut models = Models::javascript();
    let text = "language = 'javascript'\n[aliases]\nURL = ['acme.URL']\n[patches]\nacme = ['Math.max']";
    models.add(FileId(0), text).unwrap();
    assert_eq!(Vec::from_iter(models.aliases("URL")), ["URL", "acme.URL", "url.URL"]);
    assert_eq!(Vec::from_iter(models.patched_by("acme")), ["Math.max"]);
    assert_eq!(
        errors("language = 'javascript'\n[patches]\nacme = ['a b']"),
        ["'a b': this is not a valid name"]
    );
}
