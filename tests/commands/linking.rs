//! Imports in projects as they are checked out: workspaces that are not installed, output that is not built, aliases.

use pretty_assertions::assert_eq;

use crate::sandbox::Sandbox;

const EXPORT: &str = "export function f() {}";
const WORKSPACE: (&str, &str) = ("package.json", r#"{ "workspaces": ["packages/*"] }"#);
/// The import is of the project's own code, and has no file.
const LOST: &str = "(unresolved)";
/// The import is of a package or of data.
const OUTSIDE: &str = "(outside)";

fn tree(code: &[&str], others: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new(others);
    code.iter().for_each(|path| sandbox.write(path, EXPORT));
    sandbox
}

/// The file that a specifier stands for in a file at `from`, when these paths are named.
#[track_caller]
fn linked_in(sandbox: &Sandbox, paths: &str, from: &str, specifier: &str) -> String {
    sandbox.write(from, format!("import {{ f }} from '{specifier}'\nf()"));
    let goal = format!(r#"location(_c, "{from}", 2, _), calls(_c, _f), location(_f, file, _, _)"#);
    let run = sandbox.run(&format!("query --format tsv '{goal}' {paths}")).exits(0);
    std::fs::remove_file(sandbox.path(from)).unwrap();
    match run.rows().as_slice() {
        [] if run.err.contains(&format!("`{specifier}`")) => LOST.to_owned(),
        [] => OUTSIDE.to_owned(),
        rows => rows.join(" "),
    }
}

#[track_caller]
fn assert_links(sandbox: &Sandbox, from: &str, expected: &[(&str, &str)]) {
    for (specifier, file) in expected {
        assert_eq!(linked_in(sandbox, ".", from, specifier), *file, "`{specifier}` in {from}");
    }
}

#[test]
fn a_path_from_the_folder_of_the_file_is_required_as_a_relative_one() {
    let sandbox = tree(&["lib/run.js"], &[]);
    let called = |path: &str| {
        sandbox.write("app/a.js", format!("const path = require('path')\nrequire({path}).f()"));
        sandbox.rows(r#"method_name(_c, "f"), calls(_c, _f), location(_f, file, _, _)"#, ".")
    };
    let paths = [
        "__dirname + '/../lib/run'",
        "`${__dirname}/../lib/run.js`",
        "path.resolve(__dirname, '../lib/run')",
        "path.join(__dirname, '..', '/lib', 'run.js')",
    ];
    for path in paths {
        assert_eq!(called(path), ["lib/run.js"], "{path}");
    }
    assert_eq!(sandbox.rows(r#"call_to(_c, "path.join"), location(_c, _, line, _)"#, "."), ["2"]);
    for path in [
        "__dirname + '../lib/run'",
        "path.resolve(__dirname, '..', '/lib/run')",
        "path.join(root, '../lib/run')",
    ] {
        assert_eq!(called(path), [""; 0], "{path}");
    }
    for shadowed in ["__dirname", "path"] {
        let call = "require(path.join(__dirname, '../lib/run')).f()";
        sandbox
            .write("app/a.js", format!("const path = require('path'); exports.g = ({shadowed}) => {call}"));
        assert_eq!(
            sandbox.rows(r#"method_name(c, "f"), unknown_callee(c), !calls(c, _)"#, ".").len(),
            1,
            "{shadowed}"
        );
    }
}

#[test]
fn each_package_manager_lists_its_workspace() {
    for root in [
        ("package.json", r#"{ "workspaces": ["./libs/**", "!libs/**/fixtures/**", "tool/"] }"#),
        ("package.json", r#"{ "workspaces": { "packages": ["libs/*/{a,b}", "tool"] } }"#),
        ("lerna.json", r#"{ "packages": ["libs/*/{a,b}", "tool"] }"#),
        (
            "pnpm-workspace.yaml",
            "\u{feff}other:\r\n- extra\r\npackages:\r\n  # ours\r\n  - 'libs/*/*'\r\n  - tool\r\n  - '!**/fixtures/**'\r\n",
        ),
    ] {
        let packages = [
            root,
            ("libs/x/a/package.json", r#"{ "name": "@own/a" }"#),
            ("libs/fixtures/c/package.json", r#"{ "name": "fixture" }"#),
            ("tool/package.json", r#"{ "name": "tool", "main": "run" }"#),
            ("extra/package.json", r#"{ "name": "extra" }"#),
        ];
        let code = [
            "libs/x/a/index.js",
            "libs/x/a/deep/b.js",
            "libs/fixtures/c/index.js",
            "tool/run.js",
            "extra/index.js",
        ];
        let expected = [
            ("@own/a", "libs/x/a/index.js"),
            ("@own/a/deep/b", "libs/x/a/deep/b.js"),
            ("@own/a/gone", LOST),
            ("tool", "tool/run.js"),
            ("fixture", OUTSIDE),
            ("extra", OUTSIDE),
        ];
        assert_links(&tree(&code, &packages), "app/m.js", &expected);
    }
}

#[test]
fn a_dependency_says_which_copy_it_means() {
    let library = ("packages/lib/package.json", r#"{ "name": "lib", "version": "2.1.0" }"#);
    let sandbox = tree(&["packages/lib/index.js", "vendor/index.js"], &[WORKSPACE, library]);
    let own = "packages/lib/index.js";
    for (name, wanted, file) in [
        ("lib", "^2.0.0", own),
        ("lib", "1.x || >=2.1 <3", own),
        ("lib", "workspace:^", own),
        ("other", "workspace:lib@*", own),
        ("lib", "file:../../vendor", "vendor/index.js"),
        ("lib", "^1.0.0", OUTSIDE),
        ("lib", "2.0.0", OUTSIDE),
        ("lib", "latest", OUTSIDE),
        ("lib", "npm:fork@2.1.0", OUTSIDE),
        ("lib", "github:someone/lib", OUTSIDE),
        ("gone", "workspace:*", LOST),
    ] {
        sandbox.write(
            "packages/app/package.json",
            format!(r#"{{ "dependencies": {{ "{name}": "{wanted}" }} }}"#),
        );
        assert_eq!(linked_in(&sandbox, ".", "packages/app/m.js", name), file, "{wanted}");
    }
    assert_eq!(linked_in(&sandbox, "packages/app", "packages/app/m.js", "lib"), own);
    sandbox.write("packages/app/node_modules/lib/index.js", EXPORT);
    assert_links(&sandbox, "packages/app/m.js", &[("lib", OUTSIDE)]);
    sandbox.write("packages/twin/package.json", library.1);
    assert_links(&sandbox, "m.js", &[("lib", LOST)]);
}

#[test]
fn a_package_whose_folder_is_named_resolves_by_its_name() {
    let packages = [
        ("checkout/package.json", r#"{ "name": "lib", "main": "dist/index.js" }"#),
        ("node_modules/dep/package.json", r#"{ "name": "dep" }"#),
        ("app/package.json", r#"{ "name": "app", "dependencies": { "lib": "^1.0.0", "app": "*" } }"#),
    ];
    let sandbox = tree(&["checkout/src/index.ts", "node_modules/dep/index.js", "app/index.js"], &packages);
    for (paths, name, file) in [
        ("app checkout", "lib", "checkout/src/index.ts"),
        (".", "lib", OUTSIDE),
        ("app node_modules/dep", "dep", "node_modules/dep/index.js"),
        ("app", "dep", OUTSIDE),
        ("app", "app", OUTSIDE),
    ] {
        assert_eq!(linked_in(&sandbox, paths, "app/m.js", name), file, "{name} with {paths}");
    }
}

#[test]
fn output_leads_back_to_its_source() {
    let out_dir = r#"{ "compilerOptions": { "outDir": "made", /* here */ "rootDir": "code", } }"#;
    let included = r#"{ "compilerOptions": { "outDir": "made" }, "include": ["code/**/*"] }"#;
    let several = r#"{ "compilerOptions": { "outDir": "dist" }, "include": ["src", "nodes"] }"#;
    for (fields, settings, rest, source) in [
        (r#""main": "made/a.js""#, out_dir, "", "code/a.ts"),
        (r#""main": "made/a""#, included, "", "code/a.ts"),
        (r#""main": "dist/src/a""#, several, "", "src/a.ts"),
        (r#""main": "x""#, several, "/dist/nodes/b", "nodes/b.ts"),
        (r#""exports": { "./*": "./made/*.js" }"#, out_dir, "/deep/a", "code/deep/a.tsx"),
        (r#""exports": { "./a": { "import": "./dist/esm/a.js" } }"#, "{}", "/a", "src/a.ts"),
        (r#""exports": { "./a": { "require": "./build/a.cjs" } }"#, "{}", "/a", "src/a.cts"),
        (r#""exports": { "./a": { "source": "./x/y.ts", "default": "./z.js" } }"#, "{}", "/a", "x/y.ts"),
        (r#""main": "lib/a.js""#, "{}", "", "src/a.js"),
        (r#""main": "dist/a.esm.js""#, "{}", "", "lib/a.js"),
        (r#""main": "dist/bundle.js", "source": "entry.js""#, "{}", "", "entry.js"),
        (r#""main": "dist/bundle.js""#, "{}", "", "src/index.ts"),
    ] {
        let manifest = format!(r#"{{ "name": "lib", {fields} }}"#);
        let others = [
            WORKSPACE,
            ("packages/lib/package.json", &manifest),
            ("packages/lib/tsconfig.build.json", settings),
        ];
        let source = format!("packages/lib/{source}");
        assert_links(&tree(&[&source], &others), "m.ts", &[(&format!("lib{rest}"), &source)]);
    }
}

#[test]
fn paths_and_imports_lead_through_output() {
    let manifest =
        r##"{ "main": "dist/a.js", "imports": { "#*": "./dist/*.js", "#dep": "dep", "#fs": "fs" } }"##;
    let code = ["src/a.ts", "src/b.ts", "dist/b.js", "src/c.ts", "lib/d.js", "build/e.js", "src/e.js"];
    let sandbox = tree(&code, &[("package.json", manifest)]);
    let expected = [
        ("../dist/a.js", "src/a.ts"),
        ("..", "src/a.ts"),
        ("#a", "src/a.ts"),
        ("../dist/b.js", "src/b.ts"),
        ("../build/e.js", "build/e.js"),
        ("../lib/c.js", LOST),
        ("#gone", LOST),
        ("#dep", OUTSIDE),
        ("#fs", OUTSIDE),
    ];
    assert_links(&sandbox, "bin/m.js", &expected);
    assert_links(&sandbox, "dist/m.js", &[("./b.js", "dist/b.js")]);
    assert_eq!(linked_in(&sandbox, "bin dist", "bin/m.js", "../dist/b.js"), "dist/b.js");
}

#[test]
fn the_compilers_settings_are_honoured() {
    let paths = r#""compilerOptions": { "paths": { "@x/*": ["./src/*"] } }"#;
    let plain = format!("{{ {paths} }}");
    let extending = format!(r#"{{ "extends": ["@tsconfig/node20", "./.nuxt/tsconfig.json"], {paths} }}"#);
    let solution = ("tsconfig.json", r#"{ "files": [], "references": [{ "path": "./tsconfig.app.json" }] }"#);
    let shared = [
        WORKSPACE,
        ("tsconfig.json", r#"{ "extends": "settings/base" }"#),
        ("packages/s/package.json", r#"{ "name": "settings" }"#),
        ("packages/s/base.json", &plain.replace("./src", "${configDir}/src")),
    ];
    for settings in [
        &[("tsconfig.base.json", &*plain)][..],
        &[("jsconfig.json", &plain)],
        &[("tsconfig.json", &extending)],
        &[solution, ("tsconfig.app.json", &plain)],
        &shared,
    ] {
        assert_links(&tree(&["src/a.ts"], settings), "src/m.ts", &[("@x/a", "src/a.ts"), ("@x/gone", LOST)]);
    }

    let settings = r#"{ "compilerOptions": { "rootDirs": ["src", "made"], "customConditions": ["ours"] } }"#;
    let exports = r#"{ "name": "lib", "exports": { "ours": "./ours.ts", "default": "./theirs.js" } }"#;
    let others = [WORKSPACE, ("app/tsconfig.json", settings), ("packages/lib/package.json", exports)];
    let sandbox = tree(&["app/made/a.ts", "packages/lib/ours.ts", "packages/lib/theirs.js"], &others);
    assert_links(&sandbox, "app/src/m.ts", &[("./a", "app/made/a.ts"), ("lib", "packages/lib/ours.ts")]);
    assert_links(&sandbox, "m.ts", &[("lib", "packages/lib/theirs.js")]);
}

#[test]
fn literal_aliases_of_bundlers_are_honoured() {
    for (file, text) in [
        ("vite.config.js", "export default { resolve: { alias: { '@': '/src' } } }"),
        (
            "vite.config.ts",
            "import path from 'node:path'\nconst rewrite = (path: string) => path\n\
             export default defineConfig(() => ({ resolve: { alias: { '@': path.resolve(__dirname, 'src') } },\n\
             test: { alias: { '@': '/mocks' } } }))",
        ),
        (
            "vite.config.mjs",
            "import { fileURLToPath } from 'url'\n\
             const alias = [{ find: '@', replacement: fileURLToPath(new URL('./src', import.meta.url)) }]\n\
             export default { resolve: { alias } }",
        ),
        (
            "vite.config.js",
            "export default { resolve: { alias: [{ find: /^@\\//, replacement: `${__dirname}/src/` }] } }",
        ),
        (
            "build/webpack.base.conf.js",
            "const { join } = require('path')\nfunction resolve(dir) { return join(__dirname, '..', dir) }\n\
             const ours = { '@': resolve('src') }\nmodule.exports = { resolve: { alias: { '@$': 'other', ...ours } } }",
        ),
        ("next.config.js", "exports.webpack = (it) => { it.resolve.alias['@'] = process.cwd() + '/src' }"),
        ("nuxt.config.ts", "export default { srcDir: 'src/' }"),
        ("vue.config.js", ""),
    ] {
        let sandbox = tree(&["src/a.js", "mocks/a.js"], &[("package.json", "{}"), (file, text)]);
        assert_eq!(linked_in(&sandbox, "src", "src/deep/m.js", "@/a"), "src/a.js", "{text}");
    }
    let kit = ("svelte.config.js", "export default { kit: { alias: { '$db/*': 'src/db/*' } } }");
    let sandbox = tree(&["src/lib/a.js", "src/db/b.js"], &[kit]);
    assert_links(&sandbox, "src/m.js", &[("$lib/a", "src/lib/a.js"), ("$db/b", "src/db/b.js")]);
}

#[test]
fn an_alias_that_is_not_certain_links_nothing() {
    let settings = |folder: &str| {
        format!(
            "let moved = './src'; moved = other()\nconst loop = () => loop()\n\
             module.exports = {{ resolve: {{ modules: ['src', 'node_modules'], alias: {{ mode: './{folder}/a',\n\
             crypto: './src/a', config: './src/a', react: 'preact', ours: moved, shim: require.resolve('other'), none: false, '@': moved, '~': loop() }} }} }}"
        )
    };
    let others = [
        ("package.json", r#"{ "dependencies": { "config": "1" } }"#),
        ("webpack.dev.js", &settings("src")),
        ("webpack.prod.js", &settings("prod")),
        ("inner/package.json", r#"{ "name": "inner" }"#),
    ];
    let sandbox = tree(&["src/a.js", "prod/a.js"], &others);
    let expected = [
        ("a", "src/a.js"),
        ("mode", LOST),
        ("ours/a", LOST),
        ("shim", OUTSIDE),
        ("none", OUTSIDE),
        ("@/a", LOST),
        ("~/a", LOST),
        ("crypto", OUTSIDE),
        ("config", OUTSIDE),
        ("react", OUTSIDE),
    ];
    assert_links(&sandbox, "m.js", &expected);
    assert_links(&sandbox, "inner/m.js", &[("a", OUTSIDE)]);
    sandbox.write("webpack.dev.js", format!("x = {}", "[".repeat(200_000)));
    assert_eq!(linked_in(&sandbox, "src", "src/m.js", "mode"), "prod/a.js");
}

#[test]
fn data_needs_no_warning() {
    let sandbox = tree(&["a.js"], &[("page.html", "<script>export function f() {}</script>")]);
    let data =
        ["./a.css", "@/a.SVG", "./a.json", "./a.js?raw", "./a?worker&url", "~/a.scss?x", "./page.html"];
    assert_links(&sandbox, "m.js", &data.map(|specifier| (specifier, OUTSIDE)));
    assert_links(&sandbox, "m.js", &[("./user.service", LOST), ("./a.vue", LOST)]);
}

#[test]
fn settings_that_do_not_parse_are_reported_once() {
    for (file, text) in [
        ("tsconfig.json", "{ broken"),
        ("tsconfig.json", r#"{ "compilerOptions": { "paths": 1 } }"#),
        ("base.json", "{ broken"),
        ("package.json", "{,"),
        ("package.json", &"[".repeat(100_000)),
        ("pnpm-workspace.yaml", "packages: ['a"),
    ] {
        let sandbox =
            tree(&["a.js"], &[("b.ts", "import 'x'"), ("tsconfig.json", r#"{ "extends": "./base.json" }"#)]);
        sandbox.write(file, text);
        let run = sandbox.run("query 'file(path, _, _)' .").exits(0);
        assert_eq!(run.err.matches(&format!("{file} is malformed")).count(), 1, "{}", run.err);
        assert_links(&sandbox, "m.js", &[("./a", "a.js")]);
    }
}

#[test]
fn a_flow_crosses_a_workspace_in_a_check_and_in_a_corpus() {
    let sandbox = Sandbox::new(&[
        WORKSPACE,
        (
            "packages/app/a.ts",
            "import { run } from '@own/lib'\nexport const handler = (req, res) => run(req.query.c)",
        ),
        ("packages/lib/package.json", r#"{ "name": "@own/lib", "exports": "./dist/index.js" }"#),
        (
            "packages/lib/src/index.ts",
            "import { exec } from 'child_process'\nexport const run = (c) => exec(c)",
        ),
    ]);
    sandbox.run("check .").exits(1).prints("command-injection");
    sandbox.run("corpus run . --baseline ours.baseline --bless").exits(0);
    assert!(sandbox.read("ours.baseline").contains("command-injection"));
}
