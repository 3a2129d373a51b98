//! What the security checks add to taint tracking: marks, kinds of source, confidence, groups and CWEs.

use pretty_assertions::assert_eq;
use serde_json::json;

use crate::sandbox::Sandbox;

/// The line and the message of each finding.
fn found(sandbox: &Sandbox, flags: &str) -> Vec<String> {
    let report = sandbox.run(&format!("check . --format json {flags}")).json();
    let describe = |it: &serde_json::Value| format!("{} {}", it["line"], it["message"].as_str().unwrap());
    report["findings"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn the_causes_of_wrong_findings_in_real_code_are_judged_right() {
    let cases = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/findings");
    Sandbox::new(&[]).run(&format!("test '{cases}'")).prints(" 0 failed");
}

#[test]
fn what_is_doubtful_is_still_shown_at_low_confidence() {
    let code = r"const { exec } = require('child_process'), app = require('express')();
        class User { print(name) { exec('lp ' + name); } }
        app.get('/print', (req, res) => req.user.print(req.query.name));
        const numeric = (req, res, next) => (/^\d+$/.test(req.params.id) ? next() : res.end());
        app.get('/:id', numeric, (req, res) => exec('ls ' + req.params.id));
        app.put('/name', (req, res) => res.send('no ' + req.query.name));
        exports.trim = (text) => text.replace(/-+$/, '');
        exports.back = () => { location.href = document.referrer; };";
    let sandbox = Sandbox::new(&[("package.json", r#"{"name": "a", "main": "a.js"}"#), ("a.js", code)]);
    let lines = |flags| {
        Vec::from_iter(found(&sandbox, flags).iter().map(|it| it.split(' ').next().unwrap().to_owned()))
    };
    assert_eq!(lines(""), [""; 0]);
    assert_eq!(lines("--confidence low"), ["2", "5", "6", "7", "8"]);
    assert_eq!(lines("--sources library"), ["7"]);
}

#[test]
fn middleware_that_sets_a_header_leaves_an_earlier_guard_standing() {
    let findings = |later: &str| {
        let code = format!(
            r"const {{ exec }} = require('child_process'), router = new (require('@koa/router'))();
            const numeric = (ctx, next) => (/^\d+$/.test(ctx.query.id) ? next() : null);
            const later = (ctx, next) => {{ {later}; return next(); }};
            router.get('/a', numeric, later, (ctx) => exec('ls ' + ctx.query.id));"
        );
        found(&Sandbox::new(&[("a.js", &code)]), "").len()
    };
    assert_eq!(["ctx.set('A', 'b')", "Object.assign(ctx.query, ctx.params)"].map(findings), [0, 1]);
}

#[test]
fn a_framework_is_added_with_a_model_alone() {
    let model = r#"language = "javascript"
        [types]
        Ticket = ["acme.desk().onTicket(0)(0)"]
        [sources]
        remote = ["Ticket.{subject,text}"]
        [sinks]
        command = ["acme.shell(0)"]
        [sanitizers]
        command = ["acme.plain()"]
        [guards]
        command = ["acme.isWord(0)"]"#;
    let code = "const acme = require('acme');
        acme.desk().onTicket((ticket) => {
          acme.shell('mail ' + ticket.subject);
          acme.shell('mail ' + ticket.id);
          acme.shell('mail ' + acme.plain(ticket.text));
          if (acme.isWord(ticket.text)) acme.shell('mail ' + ticket.text);
        });";
    let sandbox = Sandbox::new(&[("acme.toml", model), ("a.js", code)]);
    assert_eq!(
        found(&sandbox, "--models acme.toml --confidence low"),
        ["3 this command is built from remote data"]
    );
    assert_eq!(found(&sandbox, ""), [""; 0]);
}

#[test]
fn a_sink_may_be_either_of_two_fields() {
    let model = "language = 'javascript'\n[sinks]\nurl = ['acme.get(0)[url|uri]']";
    let code = "const acme = require('acme');
        require('express')().get('/', (req, res) => {
          acme.get({ url: req.query.a });
          acme.get({ uri: req.query.a });
          acme.get({ body: req.query.a });
        });";
    let findings = found(&Sandbox::new(&[("acme.toml", model), ("a.js", code)]), "--models acme.toml");
    assert_eq!(Vec::from_iter(findings.iter().map(|it| &it[..1])), ["3", "4"]);
}

#[test]
fn the_summary_tells_of_handlers_and_marks_that_were_not_found() {
    let code = "require('acme').serve((call) => require('child_process').exec(call.text));";
    let model = |source: &str| format!("language = 'javascript'\n[sources]\nremote = ['{source}']");
    let (right, wrong) = (model("acme.serve(0)(0)"), model("acne.serve(0)(0)"));
    let sandbox = Sandbox::new(&[("a.js", code), ("right.toml", &right), ("wrong.toml", &wrong)]);
    sandbox.run("check a.js").exits(0).tells("found no source of remote data");
    sandbox
        .run("check a.js --models wrong.toml")
        .exits(0)
        .tells("fits 1 mark of the models: `acne.serve(0)(0)`");
    assert!(!sandbox.run("check a.js --models right.toml").exits(1).err.contains("found no"));
    assert!(!sandbox.run("check a.js --select dead-store").exits(0).err.contains("found no"));
}

#[test]
fn a_mistake_in_a_mark_is_named() {
    let mistakes = [
        ("[sinks]\ncomand = [\"a(0)\"]", "did you mean `command`?"),
        ("[sinks]\ncommand = [\"a()\"]", "a sink is an argument, an assignment or a result"),
        ("[sources]\nremote = [\"a.{b,c\"]", "the braces do not pair up"),
        ("[guards]\nall = [\"a(x)\"]", "expected an operand"),
        ("[sources]\nremote = \"a\"", "an array of strings"),
    ];
    for (text, message) in mistakes {
        let sandbox =
            Sandbox::new(&[("m.toml", &format!("language = \"javascript\"\n{text}")), ("a.js", "")]);
        sandbox.run("check a.js --models m.toml").refuses(message);
    }
}

const LIBRARY: &str = "const { exec } = require('child_process');
exports.run = (line) => exec(line);
exports.ping = (host) => exec('ping ' + host);
exports.quote = (word) => `'${word}'`;
exports.own = () => exec('ls ' + exports.quote('.'));
exports.home = () => exec('ls ' + process.env.HOME);
exports.serve = (req, res) => exec(req.query.line);";

#[test]
fn a_private_setter_of_paths_that_gets_only_literal_keys_pollutes_nothing() {
    let code = "function set(object, path, value) {
          const last = path.pop();
          for (const key of path) object = object[key];
          object[last] = value;
        }
        exports.upgrade = (options) => set(options, ['a', 'b'], options.c);";
    let sandbox = Sandbox::new(&[("index.js", code), ("package.json", r#"{ "name": "a" }"#)]);
    assert_eq!(found(&sandbox, ""), [""; 0]);
    sandbox.write("index.js", code.replace("'b'", "options.key"));
    assert_eq!(found(&sandbox, "").len(), 1);
}

#[test]
fn a_published_library_is_at_fault_for_the_commands_that_it_builds() {
    let sandbox = Sandbox::new(&[("index.js", LIBRARY), ("package.json", r#"{ "name": "a" }"#)]);
    let [library, local, remote] = [
        "3 this command is built from an input of the library",
        "6 this command is built from local input",
        "7 this command is built from remote data",
    ];
    assert_eq!(found(&sandbox, ""), [library, remote]);
    assert_eq!(found(&sandbox, "--sources library,local"), [library, local]);
    sandbox.write("ssalog.toml", "sources = [\"local\"]");
    assert_eq!(found(&sandbox, ""), [local]);
    assert_eq!(found(&sandbox, "--sources remote"), [remote]);
    sandbox.write("ssalog.toml", "sources = [\"locale\"]");
    sandbox.run("check .").refuses("did you mean `local`?");

    let private = Sandbox::new(&[("index.js", LIBRARY), ("package.json", r#"{ "private": true }"#)]);
    assert_eq!(found(&private, ""), [remote]);
}

#[test]
fn a_flow_that_needs_a_guess_is_counted_and_shown_when_asked_for() {
    let code = "exports.run = (req, res) => eval(require('mystery').format(req.query.text));";
    let sandbox = Sandbox::new(&[("a.js", code)]);
    sandbox.run("check .").exits(0).tells("left out 1 finding of low confidence");
    assert_eq!(sandbox.run("check . --format json").json()["low_confidence"], 1);
    sandbox.run("check . --confidence low").exits(1).prints("(low confidence)").prints("by a guess");
    assert_eq!(
        sandbox.run("check . --confidence low --format json").json()["findings"][0]["confidence"],
        "low"
    );
}

#[test]
fn findings_that_share_most_of_a_path_are_shown_together() {
    let code = "const fs = require('fs');
exports.move = (req, res) => {
  const name = req.query.name;
  const file = '/srv/' + name;
  fs.chmodSync(file, 0);
  fs.unlinkSync(file);
  fs.unlinkSync(req.query.other);
};";
    let sandbox = Sandbox::new(&[("a.js", code)]);
    let text = sandbox.run("check .").prints("also, by much the same path: a.js:6:3").tells("3 findings");
    assert_eq!(text.out.matches("[path-traversal]").count(), 2);
    let findings = &sandbox.run("check . --format json").json()["findings"];
    assert_eq!([0, 1, 2].map(|at| findings[at]["group"] == findings[0]["fingerprint"]), [true, true, false]);
}

#[test]
fn sarif_marks_a_security_rule_as_github_wants() {
    let sandbox = Sandbox::new(&[("a.js", "")]);
    let sarif = sandbox.run("check . --select path-traversal --format sarif").json();
    assert_eq!(
        sarif["runs"][0]["tool"]["driver"]["rules"][0]["properties"],
        json!({ "security-severity": "7.5", "precision": "medium", "tags": ["security", "external/cwe/cwe-022"] })
    );
    sandbox.write("r.dl", "rule(\"a\", \"error\", \"\"). security_rule(\"a\", 22, \"grave\", \"high\").");
    sandbox.run("check . --rules r.dl").refuses("the score `grave` is not a number");
}

#[test]
fn a_slow_pattern_is_shown_with_the_texts_that_slow_it() {
    let sandbox = Sandbox::new(&[("a.js", "exports.a = /^x(a+)+$/;")]);
    let found = found(&sandbox, "");
    assert!(
        found[0].starts_with("1 `(a+)+` takes exponential time on \"x") && found[0].contains(".repeat(n)"),
        "{found:?}"
    );
}

#[test]
fn a_source_that_lies_deep_is_followed_in_a_large_program() {
    let code = format!(
        "const fs = require('fs');
        exports.unpack = async (bytes) => {{
          const archive = await require('unzipper').Open.buffer(bytes);
          for (const entry of archive.files) fs.createWriteStream('out/' + entry.path);
        }};
        exports.other = (name) => {{ {} fs.unlinkSync(name); }};",
        "name = name + 'a';\n".repeat(5000)
    );
    let found = found(&Sandbox::new(&[("a.js", &code)]), "--select zip-slip");
    assert_eq!(found, ["4 this path is built from a name stored in an archive"]);
}

#[test]
fn data_in_an_option_of_an_instance_is_followed_in_a_program_of_middle_size() {
    let others =
        String::from_iter((0..900).map(|n| format!("function other{n}(o) {{ return fetch(o.a + o.b); }}\n")));
    let flow = "class Agent { constructor(settings) { this.settings = settings; } send() { fetch(this.settings.options.url); } }
        require('express')().post('/', (req) => new Agent({ options: { url: req.body.url } }).send());";
    let sandbox = Sandbox::new(&[("a.js", &format!("{flow}\n{others}"))]);
    assert_eq!(
        found(&sandbox, "--select request-forgery"),
        ["1 the host of this request comes from remote data"]
    );
}

#[test]
fn an_empty_list_cleans_nothing_if_it_may_be_empty_after_a_failed_test() {
    let lines = [
        "if (a.find((it) => !OK.includes(it)).length === 0) exec(a.join(' '));",
        "if (a.findLast((it) => !OK.includes(it)).length === 0) exec(a.join(' '));",
        "if (!OK.includes(a)) e.push('a'); e.pop(); if (!e.length) exec(a);",
        "if (!OK.includes(a)) e.push(...req.body.more); if (!e.length) exec(a);",
        "if (!OK.includes(a)) e.push('a'); e.length = 0; if (!e.length) exec(a);",
        "if (!OK.includes(a)) e.push('a'); req.app.drain(e); if (!e.length) exec(a);",
        "if (!OK.includes(a)) e.push('a'); if (!e.length) exec(a);",
    ];
    let routes =
        lines.map(|it| format!("app.post('/', (req) => {{ const a = req.body.a, e = []; {it} }});\n"));
    let start = "const { exec } = require('child_process'), app = require('express')(), OK = ['a'];";
    let sandbox = Sandbox::new(&[("a.js", &format!("{start}\n{}", routes.concat()))]);
    let found = found(&sandbox, "--select command-injection");
    let places = Vec::from_iter(found.iter().map(|it| it.split(' ').next().unwrap()));
    assert_eq!(places, ["2", "3", "4", "5", "6", "7"]);
}

#[test]
fn the_settings_can_ask_for_guessed_flows() {
    let code =
        "require('express')().get('/', (req) => require('child_process').exec(require('x').f(req.query.a)));";
    let sandbox = Sandbox::new(&[("index.js", code), ("ssalog.toml", "confidence = \"low\"")]);
    sandbox.run("check").exits(1).tells("1 finding");
    sandbox.run("check --confidence high").exits(0).tells("left out 1 finding");
}

#[test]
fn a_helper_inside_a_public_function_gets_only_what_that_gives_it() {
    let library = |keys: &str| {
        format!(
            "exports.fill = (target, given) => {{
              const set = (object, keys, value) => {{
                for (let i = 0; i < keys.length - 1; i++) object = object[keys[i]];
                object[keys[keys.length - 1]] = value;
              }};
              set(target, {keys}, 1);
            }};"
        )
    };
    let sandbox = Sandbox::new(&[("index.js", &library("given")), ("package.json", r#"{ "name": "a" }"#)]);
    sandbox.run("check --select prototype-pollution").exits(1);
    sandbox.write("index.js", library("require('os').hostname().split('.')"));
    sandbox.run("check --select prototype-pollution").exits(0);
}

#[test]
fn a_channel_of_ones_own_pairs_its_ends_by_their_topics() {
    let marks = r#"language = "javascript"
        senders."acme/topic" = ["acme.publish(1)"]
        receivers."acme/topic" = ["acme.subscribe(1)(0)[body]"]"#;
    let code = "const acme = require('acme'), { exec } = require('child_process');
        require('express')().get('/', (req) => acme.publish('mail', req.query.to));
        acme.subscribe('mail', (message) => exec(message.body));
        acme.subscribe('post', (message) => exec(message.body));
        acme.subscribe(process.env.TOPIC, (message) => exec(message.body));";
    let sandbox = Sandbox::new(&[("index.js", code), ("acme.toml", marks)]);
    assert_eq!(found(&sandbox, "--models acme.toml"), ["3 this command is built from remote data"]);
    sandbox.run("check --models acme.toml").tells("left out 1 finding");
    sandbox.write("acme.toml", marks.replace("/topic", "/topics"));
    sandbox.run("check --models acme.toml").refuses("did you mean `topic`?");
}
