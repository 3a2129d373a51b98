//! Which file an import stands for. Each answer for JavaScript is the file that Node 20.20 loads.

use pretty_assertions::assert_eq;

use crate::sandbox::Sandbox;

const EXPORT: &str = "exports.f = function target() {}";

fn tree(code: &[&str], others: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new(others);
    code.iter().for_each(|path| sandbox.write(path, EXPORT));
    sandbox
}

/// The files whose function is called by a file with this name and text, in the order of its lines.
#[track_caller]
fn reached(sandbox: &Sandbox, path: &str, text: &str) -> Vec<String> {
    sandbox.write(path, text);
    let goal = format!(
        r#"location(_c, "{path}", line, _), calls(_c, _f), function(_f, "target"), location(_f, file, _, _)"#
    );
    sandbox.rows(&goal, ".").iter().map(|row| row.split_once('\t').unwrap().1.to_owned()).collect()
}

#[test]
fn what_node_finds_comes_before_what_a_bundler_would() {
    for (specifier, files) in [
        ("./x", ["x.js", "x/index.js"]),
        ("./x/", ["x/index.js", "x.js"]),
        ("./x", ["x/index.js", "x.cjs"]),
        ("./x", ["x/index.js", "x.ts"]),
        ("./x.js", ["x.js", "x.ts"]),
        ("./x.js", ["x.js/index.js", "x.ts"]),
        ("./a%20b.js", ["a%20b.js", "a b.js"]),
        ("./a#b", ["a#b.js", "a.js"]),
    ] {
        assert_eq!(reached(&tree(&files, &[]), "m.js", &format!("require('{specifier}').f()")), files[..1]);
    }
    let tsconfig = ("tsconfig.json", r#"{ "compilerOptions": { "baseUrl": "." } }"#);
    let sandbox = tree(&["events.js", "own.js"], &[tsconfig]);
    assert_eq!(reached(&sandbox, "m.js", "require('events').f()\nrequire('own').f()"), ["own.js"]);
}

#[test]
fn typescript_prefers_sources() {
    let sandbox = tree(&["x.js", "x.ts", "y.ts"], &[]);
    let text = "import * as x from './x.js'\nimport * as y from './y.jsx'\nx.f()\ny.f()";
    assert_eq!(reached(&sandbox, "m.ts", text), ["x.ts", "y.ts"]);
}

#[test]
fn import_and_require_each_have_their_condition() {
    let both =
        "import { f } from 'me'\nf()\nrequire('me').f()\n;(await import('#own')).f()\nrequire('#own').f()";
    let declaration = "import { f } from '#own'\nf()";
    for target in [
        r#"{ "import": "./i.cjs", "require": "./r.cjs" }"#,
        r#"{ "require": "./r.cjs", "import": "./i.cjs" }"#,
    ] {
        let package =
            format!(r##"{{ "name": "me", "exports": {target}, "imports": {{ "#own": {target} }} }}"##);
        let sandbox = tree(&["i.cjs", "r.cjs"], &[("package.json", &package)]);
        assert_eq!(reached(&sandbox, "both.mjs", both), ["i.cjs", "r.cjs", "i.cjs", "r.cjs"]);
        assert_eq!(reached(&sandbox, "m.mts", declaration), ["i.cjs"]);
        assert_eq!(reached(&sandbox, "m.cts", declaration), ["r.cjs"]);
        assert_eq!(reached(&sandbox, "m.ts", declaration), [""; 0]);
        sandbox
            .run("query 'unknown_callee(c)' m.ts")
            .prints("m.ts:2:1")
            .tells("compiles this import to `require`");
        sandbox.write("package.json", package.replacen('{', r#"{ "type": "module","#, 1));
        assert_eq!(reached(&sandbox, "m.ts", declaration), ["i.cjs"]);
    }
}

#[test]
fn the_conditions_are_those_of_node() {
    for (condition, file) in [
        ("node", "a.js"),
        ("node-addons", "a.js"),
        ("module-sync", "a.js"),
        ("browser", "b.js"),
        ("types", "b.js"),
    ] {
        let package =
            format!(r##"{{ "imports": {{ "#x": {{ "{condition}": "./a.js", "default": "./b.js" }} }} }}"##);
        let sandbox = tree(&["a.js", "b.js"], &[("package.json", &package), ("tsconfig.json", "{ broken")]);
        assert_eq!(reached(&sandbox, "m.js", "require('#x').f()"), [file]);
        assert_eq!(reached(&sandbox, "m.cts", "require('#x').f()"), [file]);
    }
}

#[test]
fn an_import_is_a_url() {
    let sandbox = tree(&["a b.js", "a%20b.js", "c#d.js"], &[]);
    let text = "import a from './a%20b.js'\nimport c from './c%23d.js'\na.f()\nc.f()";
    assert_eq!(reached(&sandbox, "m.mjs", text), ["a b.js", "c#d.js"]);
    // Node runs a module once for each query, so the two share no state.
    assert_eq!(reached(&sandbox, "m.mjs", "import a from './a%20b.js?again'\na.f()"), [""; 0]);
    sandbox.run("query 'unknown_callee(c)' m.mjs").prints("m.mjs:2:1").tells("with a query or a fragment");
}

#[cfg(unix)]
#[test]
fn links_lead_to_real_files_and_to_the_packages_of_a_workspace() {
    let sandbox = tree(&["real/b.js", "b.js", "packages/own/index.js", "node_modules/other/index.js"], &[]);
    sandbox.write("real/a.js", "module.exports = require('./b')");
    std::os::unix::fs::symlink("real/a.js", sandbox.path("a.js")).unwrap();
    std::os::unix::fs::symlink("../packages/own", sandbox.path("node_modules/own")).unwrap();
    let text = "require('./a').f()\nrequire('own').f()\nrequire('other').f()";
    assert_eq!(reached(&sandbox, "m.js", text), ["real/b.js", "packages/own/index.js"]);
    assert_eq!(sandbox.rows("file(path, _, _)", "m.js"), ["m.js", "real/a.js", "real/b.js"]);
}
