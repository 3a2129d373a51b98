//! What is fuzzed, and what must hold of it besides the absence of panics.

use std::sync::LazyLock;
use std::time::Duration;

use pretty_assertions::assert_eq;

use super::{Sample, fuzz};
use crate::analysis::optimize::Optimized;
use crate::audit::{self, Budgets};
use crate::datalog::{self, Evaluation, NoFacts, Request, Schema, Value};
use crate::driver::{self, Checks, Compiled, Inspector, RuleFile, Settings, Unit, Workers};
use crate::facts::{Facts, Needs};
use crate::models::Type;
use crate::report::listing::listing;
use crate::source::{Diagnostic, Language, SourceMap};
use crate::workspace::{self, Found};

const SCRIPT: &str = r#"
host = cli.String("host")
count = 0
probe = func(name) { count++; exec.System("ping " + name) }
for i in 3 { if i < 2 { probe(str.TrimSpace(host)) } }
list = [1, 2]
list.Append(count)
println(list.Map(x => x + count), sprintf("%d\t\n", len(list)))
"#;

/// Asks the relations that are answered on demand.
const ON_DEMAND: &str = "call_to(c, _), argument(c, 0, v), (in_slice(c, n) ; in_slice(n, v) ; dominates(v, c), n = c ; \
                         post_dominates(c, v), n = c ; range_at(c, v, _, _), n = c ; equal_at(c, v, v), n = c ; \
                         calls(c, _f), (writes(_f, _) ; free_value(_f, _)), n = c)";

fn budgets() -> datalog::Settings {
    datalog::Settings {
        max_time: Some(Duration::from_secs(5)),
        max_tuples: Some(20_000),
        ..Default::default()
    }
}

fn compile(files: &[RuleFile], goal: Option<&str>) -> Option<Compiled> {
    let compiled = driver::compile(files, goal, Default::default());
    compiled.map_err(|rejected| draw(&rejected.diagnostics, &rejected.sources)).ok()
}

fn ask(compiled: &Compiled, facts: &Facts) -> Option<Vec<Vec<Value>>> {
    Evaluation::new(&compiled.program, facts, budgets()).rows(compiled.goal()).ok()
}

static CHECKS: LazyLock<Checks> =
    LazyLock::new(|| Checks::new(&RuleFile::shipped(), budgets()).ok().unwrap());
static GOAL: LazyLock<Compiled> = LazyLock::new(|| compile(&[], Some(ON_DEMAND)).unwrap());

fn assert_printable(text: &str) {
    assert!(
        !text.contains(|c: char| c.is_control() && c != '\n' && c != '\t'),
        "a control character\n{text:?}"
    );
}

fn draw(diagnostics: &[Diagnostic], sources: &SourceMap) {
    for diagnostic in diagnostics {
        for span in diagnostic.labels.iter().map(|(span, _)| *span).chain([diagnostic.span]) {
            assert!(sources.file(span.file).text().get(span.range()).is_some(), "a bad span\n{diagnostic:?}");
        }
        assert_printable(&diagnostic.render(sources, false));
    }
}

/// Analyses one text as a command does. In a debug build that runs the verifier too.
fn analyse<T: Send>(
    name: &str,
    text: &str,
    settings: &Settings,
    job: impl Fn(&Unit<'_>) -> T + Sync,
) -> Option<T> {
    let mut found = Found::default();
    found.add_text(name, text).ok()?;
    let results = Workers::new(Some(1), 1, settings).unwrap().each(&found, settings, |_, unit| {
        assert!(!unit.crashed, "{}", unit.diagnostics[0].message.replace(name, "it"));
        draw(&unit.diagnostics, unit.sources());
        assert!(
            unit.analysis().is_some() || unit.diagnostics.iter().any(Diagnostic::is_error),
            "a silent refusal"
        );
        unit.analysis().map(|_| job(&unit))
    });
    results.into_iter().next()?
}

fn facts_of(unit: &Unit<'_>) -> Facts {
    Facts::new(vec![unit.facts(&Needs::everything())])
}

fn inspect(unit: &Unit<'_>) {
    let (analysis, facts) = (unit.analysis().unwrap(), facts_of(unit));
    let inspection = Inspector { checks: &CHECKS, draw: Some(false) }.unit(unit, &facts);
    inspection.findings.iter().flat_map(|finding| &finding.drawn).for_each(|drawn| assert_printable(drawn));
    ask(&GOAL, &facts);
    let functions: Vec<_> = analysis.program.functions.indices().collect();
    assert_printable(&listing(analysis, Some(&Optimized::new(analysis)), &functions, &|_| Vec::new()));
    if let (Language::Yak, Some(lowered)) = (unit.language, &unit.lowered) {
        let budgets = Budgets { steps: 2000, depth: 50, memory: 1 << 20 };
        let audit =
            audit::audit(lowered, analysis, &audit::Options { seeds: 0..=0, budgets, optimized: true });
        if let Some(violation) = audit.violations.first() {
            panic!(
                "a false fact: {:?}\n{}",
                violation.kind,
                violation.diagnostic.render(unit.sources(), false)
            );
        }
    }
}

fn programs(kind: &str, extensions: &[&str]) {
    let settings = Settings { keeps_lowered: true, ..Settings::default() };
    let samples = Sample::files(&["corpus"], extensions);
    fuzz(kind, 40, &samples, |name, text| analyse(name, text, &settings, inspect).is_some());
}

#[test]
fn yak() {
    programs("yak", &["yak"]);
}

#[test]
fn javascript() {
    programs("javascript", &["js", "mjs", "cjs", "jsx", "ts", "tsx"]);
}

#[test]
fn markup() {
    let settings = Settings::default();
    let frames = [
        (
            "a.html",
            "<p onclick=f()>é</p><script>var a = {{ b }}</script><script>CODE</script><script>f(a)</script>",
        ),
        (
            "a.vue",
            "<template><a-b :c=\"d\"/></template>\n<script>let d</script>\n<script setup>CODE</script>",
        ),
        ("a.svelte", "<script module>let m</script><script>export let a; $: b = a; CODE</script>{$b}"),
        ("a.astro", "---\nCODE\n---\n<script>f()</script><script is:inline>var a</script>"),
    ];
    let scripts = Sample::files(&["corpus"], &["js"]);
    let framed = scripts.iter().zip(frames.iter().cycle());
    let samples: Vec<Sample> = framed
        .map(|(script, (name, frame))| Sample::new(name, &frame.replace("CODE", &script.text)))
        .collect();
    let is_whole = |unit: &Unit<'_>| {
        inspect(unit);
        unit.broken_includes.is_empty()
    };
    fuzz("markup", 40, &samples, |name, text| analyse(name, text, &settings, is_whole) == Some(true));
}

/// Compiles a program as `run` does.
fn standalone(text: &str) -> Option<(datalog::Program, SourceMap)> {
    let mut sources = SourceMap::default();
    let request = Request { files: &[sources.add("a.dl", text)], standalone: true, ..Request::default() };
    let (program, diagnostics) = datalog::compile(&Schema::default(), request, &mut sources, &mut |_, _| {
        Err("no such file".to_owned())
    });
    draw(&diagnostics, &sources);
    assert_eq!(program.is_none(), diagnostics.iter().any(Diagnostic::is_error));
    Some((program?, sources))
}

#[test]
fn datalog() {
    fuzz("datalog", 300, &Sample::files(&["corpus", "benches"], &["dl"]), |_, text| {
        let Some((program, sources)) = standalone(text) else { return false };
        let mut evaluation = Evaluation::new(&program, &NoFacts, budgets());
        match program.declared().try_for_each(|relation| evaluation.rows(relation).map(drop)) {
            Ok(()) => {
                program.outputs().iter().for_each(|output| _ = evaluation.write(output, &mut Vec::new()))
            }
            Err(overrun) => draw(&[overrun], &sources),
        }
        draw(evaluation.warnings(), &sources);
        true
    });
}

/// Rules and goals against the built-in relations, with their derivations.
#[test]
fn rules() {
    let facts = analyse("a.yak", SCRIPT, &Settings::default(), facts_of).unwrap();
    let mut samples = Sample::files(&["rules/checks", "tests/oracle"], &["dl"]);
    samples.push(Sample::new("goal", ON_DEMAND));
    samples.push(Sample::new(
        "goal",
        "function(f, n), k = count : { block(b, f), !edge(b, _) }, k > strlen(n) - 9",
    ));
    fuzz("rules", 40, &samples, |name, text| {
        let file = RuleFile::new(name.to_owned(), text.to_owned());
        let (files, goal) = if name == "goal" { (vec![], text) } else { (vec![file], "finding(id, n, m)") };
        let Some(Compiled { program, sources, warnings, .. }) = compile(&files, Some(goal)) else {
            return false;
        };
        draw(&warnings, &sources);
        if let Ok(explanation) = Evaluation::new(&program, &facts, budgets()).why() {
            assert_printable(&explanation.render(&program, &sources, &|_, _| None));
        }
        true
    });
}

#[test]
fn patterns() {
    let facts = analyse("a.yak", SCRIPT, &Settings::default(), facts_of).unwrap();
    let mut samples = Vec::new();
    for file in Sample::files(&["corpus/patterns"], &["dl"]) {
        let code = file.text.lines().filter_map(|line| line.split_once("(v, `")?.1.split_once("`)"));
        samples.extend(code.map(|(code, _)| Sample::new("pattern", code)));
    }
    fuzz("patterns", 200, &samples, |_, code| {
        let compiled =
            Language::ALL.map(|language| driver::compile_pattern(code, &[language], Default::default()));
        let answers =
            compiled.map(|it| it.map(|it| ask(&it, &facts)).map_err(|it| draw(&it.diagnostics, &it.sources)));
        answers.iter().any(Result::is_ok)
    });
}

/// Whole entries of the shipped models, a few at a time, each with the header of its table.
fn model_samples() -> Vec<Sample> {
    let mut samples = Vec::new();
    for (language, text) in [
        ("yak", include_str!("../../rules/models/yak/builtins.toml")),
        ("javascript", include_str!("../../rules/models/javascript/builtins.toml")),
    ] {
        for (header, entries) in text.split("\n[").skip(1).filter_map(|table| table.split_once('\n')) {
            let entries: Vec<&str> = entries.lines().filter(|line| line.contains(" = ")).collect();
            let sample = |few: &[&str]| format!("language = \"{language}\"\n[{header}\n{}\n", few.join("\n"));
            samples.extend(entries.chunks(3).map(|few| Sample::new(language, &sample(few))));
        }
    }
    samples
}

#[test]
fn models() {
    fuzz("models", 200, &model_samples(), |language, text| {
        let (mut settings, mut sources) = (Settings::default(), SourceMap::default());
        if let Err(diagnostics) = settings.models.add(sources.add("m.toml", text), text) {
            draw(&diagnostics, &sources);
            return false;
        }
        // Each entry is called as a function and as a method.
        let keys = text.lines().skip(2).filter_map(|line| Some(line.split_once(" = ")?.0.trim_matches('"')));
        let is_name = |key: &&str| key.chars().all(|c| c.is_ascii_alphanumeric() || c == '.');
        let calls = keys.flat_map(|key| {
            let method = key.rsplit('.').next().unwrap_or_default();
            let methods = ["[1]", "\"a\"", "({\"k\": 1})"].map(|receiver| format!("{receiver}.{method}"));
            methods.into_iter().chain(Some(key).filter(is_name).map(str::to_owned))
        });
        let script: String =
            calls.map(|callee| format!("x = {callee}([2], a => a, 3); print(x);\n")).collect();
        analyse(if language == "yak" { "a.yak" } else { "a.js" }, &script, &settings, facts_of);
        true
    });
}

#[test]
fn model_types() {
    let types = model_samples().into_iter().filter(|sample| sample.name == "yak").flat_map(|sample| {
        let types = sample.text.split("type = \"").skip(1).filter_map(|rest| rest.split('"').next());
        types.map(|text| Sample::new("type", text)).collect::<Vec<_>>()
    });
    fuzz("model-types", 2000, &types.collect::<Vec<_>>(), |_, text| {
        let Some(parsed) = Type::parse(text) else { return false };
        assert!(
            Type::parse(&parsed.to_string()) == Some(parsed.clone()),
            "printing changes a type\n{parsed}"
        );
        true
    });
}

/// The files of `run`. What is written with quotes reads back the same.
#[test]
fn fact_files() {
    let program = r#".type List = [name: symbol, size: float, rest: List]
        .decl plain, quoted, commas(n: number, u: unsigned, s: symbol, l: List)
        .input plain
        .input commas(delimiter=",", columns="0:1:3:2")
        .input quoted(rfc4180=true, headers=true)
        .output quoted(rfc4180=true, headers=true)
        .printsize plain, commas"#;
    let (program, _) = standalone(program).unwrap();
    let samples = [
        Sample::new("plain", "1\t0xff\té b\t[a, 1.5, nil]\n-2\t3u\t\t[\"b\\\"\", -1e9, [c, 0, nil]]\n"),
        Sample::new("commas", "1,2,[a, 1.5, [b, 2, nil]],x y\r\n3,0b1,nil,\r\n"),
        Sample::new("quoted", "n,u,s,l\n1,2,\"a\n\"\"b\"\"\",\"[\"\"a,]\"\", 1, nil]\"\n3,4,c,nil\n"),
    ];
    let read = |name: &str, text: &str| {
        let input = program.inputs().into_iter().find(|input| program.name(input.relation) == name).unwrap();
        let (mut evaluation, mut sources) =
            (Evaluation::new(&program, &NoFacts, budgets()), SourceMap::default());
        let diagnostics = evaluation.read(input, sources.add(name, text), text);
        draw(&diagnostics, &sources);
        let (rows, mut written) = (evaluation.rows(input.relation).unwrap(), Vec::new());
        if name == "quoted" {
            evaluation.write(&program.outputs()[0], &mut written).unwrap();
        }
        let is_accepted = !diagnostics.iter().any(Diagnostic::is_error);
        is_accepted.then(|| (rows.len(), String::from_utf8(written).unwrap()))
    };
    fuzz("fact-files", 1000, &samples, |name, text| {
        let Some(result) = read(name, text) else { return false };
        assert!(
            name != "quoted" || read(name, &result.1).as_ref() == Some(&result),
            "a round trip differs\n{result:?}"
        );
        true
    });
}

/// One file of a database is damaged at a time. What passes the reader's checks must be safe to query.
#[test]
fn databases() {
    let scratch = tempfile::tempdir().unwrap();
    let database = scratch.path().join("db");
    driver::database::save(&analyse("a.yak", SCRIPT, &Settings::default(), facts_of).unwrap(), &database)
        .unwrap();
    let read = |path: &std::path::PathBuf| {
        Sample::new(path.file_name().unwrap().to_str().unwrap(), &std::fs::read_to_string(path).unwrap())
    };
    let mut samples: Vec<Sample> =
        workspace::walk(&database, false, |_| true).files.iter().map(read).collect();
    samples.retain(|sample| !sample.text.is_empty() && sample.name != "facts.dl");
    fuzz("databases", 60, &samples, |name, text| {
        std::fs::write(database.join(name), text).unwrap();
        let opened = driver::database::open(&database, &Needs::everything());
        std::fs::write(database.join(name), &samples.iter().find(|it| it.name == name).unwrap().text)
            .unwrap();
        let Ok(facts) = opened else { return false };
        ask(&GOAL, &facts);
        facts.split().iter().for_each(|facts| {
            _ = Inspector { checks: &CHECKS, draw: Some(false) }.stored(facts, crate::workspace::Tests::Apart)
        });
        true
    });
}
