//! Scripts inside markup, scripts without an extension, and Flow.

use pretty_assertions::assert_eq;

use crate::sandbox::Sandbox;

const FILES: &str = "file(path, _, status)";
const INJECTION: &str = "const cp = require(\"child_process\"); const app = require(\"express\")();\n\
                         app.get(\"/a\", (req, res) => { cp.execSync(\"ls \" + req.query.x); });\n";

/// Which of the functions `a` to `e` and `no` a file calls. It must be analysed whole.
#[track_caller]
fn calls(path: &str, text: &str) -> Vec<String> {
    let mut names = Sandbox::new(&[(path, text)]).rows("call_to(_, name)", ". --strict");
    names.retain(|name| ["a", "b", "c", "d", "e", "no"].contains(&name.as_str()));
    names.sort();
    names
}

/// The constants that are passed to `probe`.
#[track_caller]
fn probed(path: &str, text: &str) -> Vec<String> {
    let goal = "call_to(_c, \"probe\"), argument(_c, _, _v), constant(_v, text)";
    Sandbox::new(&[(path, text)]).rows(goal, ". --strict")
}

#[test]
fn a_finding_in_markup_is_at_its_true_position() {
    for (path, before, after) in [
        ("a.html", "<p>é中</p>\n<script>\n", "</script>"),
        ("a.HTM", "<p>é中</p>\n<SCRIPT type=module>\n", "</SCRIPT >"),
        ("a.vue", "<template>é中</template>\n<script setup lang=\"ts\">\n", "</script>"),
        ("a.svelte", "<p>é中</p>\n<script>\n", "</script>"),
        ("a.astro", "---\n// é中\n", "---\n<p />"),
    ] {
        let text = format!("{before}{INJECTION}{after}\n").replace('\n', "\r\n");
        let sandbox = Sandbox::new(&[(path, &text)]);
        let run = sandbox.run("check .").exits(1).prints(&format!("{path}:4:")).prints("cp.execSync(");
        assert_eq!(run.out.matches("error").count(), 1, "{}", run.out);
        let goal = "call_to(_c, \"child_process.execSync\"), location(_c, _, l, c), span(_c, _, at, _), source_text(_c, t)";
        let expected =
            [format!("4\t31\t{}\tcp.execSync(\"ls \" + req.query.x)", text.find("cp.exec").unwrap())];
        assert_eq!(sandbox.rows(goal, "."), expected);
        sandbox.run("facts . -o db").exits(0);
        assert_eq!(sandbox.rows(goal, "--facts db"), expected);
        sandbox.write(path, text.replace("app.get", "// ssalog-ignore: command-injection\r\napp.get"));
        sandbox.run("check .").exits(0);
    }
}

#[test]
fn a_page_has_only_the_scripts_that_run() {
    let page = r#"<title><script>no()</script></title><!-- <script>no()</script> -->
        <textarea><script>no()</script></textarea><noscript><script>no()</script></noscript>
        <p title="<script>no()</script>"><script src="x.js">no()</script>
        <script type="application/ld+json">{"a": 1}</script><script type=importmap>{"imports": {}}</script>
        <script type="text/template"><b>no()</b></script>
        <script>a() // to the end</script><script type="text/javascript; charset=utf-8">b("</div>")</script>
        <svg><title/></svg><script type="text/babel">c(<p/>)</script><script lang="en"><!--
        d("<script></script>") //--></script><script type="module">await e()</script>"#;
    assert_eq!(calls("a.html", page), ["a", "b", "c", "d", "e"]);
}

#[test]
fn a_component_has_only_the_scripts_that_run() {
    let vue = "<template><textarea/><template v-if=\"a < b\"><script>no()</script></template>{{ a <b }}</template>\n\
               <script lang='tsx'>a(<b/> as T)</script>\n<docs>\n<script>no()</script>\n</docs>\n\
               <script setup lang=\"ts\" generic=\"T extends Array<string>\">b<T>(<T>x)</script>";
    assert_eq!(calls("a.vue", vue), ["a", "b"]);
    assert_eq!(calls("a.vue", "<template lang=\"pug\">\np <!--\n</template><script>a()</script>"), ["a"]);
    let svelte = "<script context=\"module\">a()</script><svelte:head><script src=\"x\" /><script>b()</script></svelte:head>\
                  {@html `<script>${no()}</script>`}<Title /><script lang=\"ts\">c(x!)</script>";
    assert_eq!(calls("a.svelte", svelte), ["a", "b", "c"]);
    let astro = "---\nconst x: T = a()\nif (x) return x\n---\n<script>const x: T = b()</script>\n<script is:inline>c()</script>";
    assert_eq!(calls("a.astro", astro), ["a", "b", "c"]);
}

#[test]
fn markup_without_code_makes_no_noise() {
    let sandbox = Sandbox::new(&[
        ("a.vue", "<template><p>it's {{ 1 <2 }}</p></template>"),
        ("b.html", "<p>a</p><script src=\"x.js\"></script>"),
        ("c.svelte", ""),
    ]);
    assert_eq!(sandbox.rows(FILES, "."), ["a.vue\tok", "c.svelte\tok"]);
    sandbox.run("explore a.vue -o page.html").exits(0);
    sandbox.run("check . b.html --strict").exits(0).tells("checked 3 files");
}

#[test]
fn scripts_share_their_variables_where_they_do_at_run_time() {
    let (setup, route) = INJECTION.split_once('\n').unwrap();
    for (path, first, second) in [("a.html", "", ""), ("a.vue", "", "setup"), ("a.svelte", "module", "")] {
        let text = format!("<script {first}>{setup}</script>\n<script {second}>{route}</script>");
        Sandbox::new(&[(path, &text)]).run("check .").exits(1).prints("command-injection");
    }
    let twice = "<script type=module>import a from 'a'; const x = 1; probe(x)</script>\
                 <script type=module>import a from 'b'; const x = 2; probe(x)</script>";
    assert_eq!(probed("a.html", twice), ["1", "2"]);
}

#[test]
fn one_script_does_not_change_what_another_means() {
    assert_eq!(
        calls("a.html", "<script>'use strict'; a()</script><script>with (o) {} b(010)</script>"),
        ["a", "b"]
    );
    assert_eq!(
        calls("a.html", "<script>let x = a(); throw x</script><script>let x = b()</script>"),
        ["a", "b"]
    );
    assert_eq!(calls("a.html", "<script>throw a()</script><script>b()</script>"), ["a", "b"]);
    for page in [
        "<script>function f() { return 1 } probe(f() == 2)</script><script>function f() { return 2 }</script>",
        "<script>probe(typeof g == 'function')</script><script>function g() {}</script>",
        "<script>var debug = true</script><script src=settings.js></script><script>probe(debug)</script>",
    ] {
        assert!(!probed("a.html", page).contains(&"true".to_owned()), "{page}");
    }
}

#[test]
fn a_broken_script_is_reported_and_costs_only_itself() {
    let page = format!("<p>\n<script>x = (</script>\n<script>{INJECTION}</script>");
    let sandbox = Sandbox::new(&[("a.html", &page), ("b.vue", "<script lang=\"coffee\">f x</script>")]);
    assert_eq!(sandbox.rows(FILES, "."), ["a.html\tsyntax-error", "b.vue\tsyntax-error"]);
    sandbox.run("check .").exits(1).prints("a.html:2:14").prints("command-injection").prints("`coffee`");
    sandbox.run("check a.html --strict").exits(2);
}

#[test]
fn what_a_server_prints_into_a_page_is_unknown() {
    let page = "<script>probe({{ a|json }}, <%= b %>, {{ c }} === {{ d }}, '{{ mode }}' === 'dev', `<?= $e ?>`, 7)</script>";
    assert_eq!(probed("a.html", page), ["7"]);
    assert_eq!(probed("a.html", "<script>probe('%MODE%' === 'dev', 7)</script>"), ["7"]);
    let sandbox = Sandbox::new(&[]);
    sandbox.write("a.html", b"<meta charset=latin1><script>if ('\xE9' === '\xE8') f()</script>");
    sandbox.run("check .").exits(0);
    for tags in ["{% if a %} x = 1 {% endif %}", "{{#if a}} x = 1 {{/if}}", "<% if (a) { %> x = 1 <% } %>"] {
        let sandbox = Sandbox::new(&[("a.html", &format!("<script>{tags}</script>"))]);
        sandbox.run("check .").exits(1).prints("once a server has rendered it");
    }
}

#[test]
fn what_a_component_is_given_or_reruns_is_unknown() {
    let svelte = "<script>export let open = false; export let size; let kind = ''; export { kind as class }\n\
                  let count = 0; $: probe(count); probe(open, size, kind, 7)</script><p on:click={() => count++} />";
    assert_eq!(probed("a.svelte", svelte), ["7"]);
    let vue = "<script>let made = 0</script><script setup>probe(++made, 7)</script>";
    assert_eq!(probed("a.vue", vue), ["7"]);
}

#[test]
fn what_a_template_may_call_or_assign_escapes() {
    for (path, script, markup) in [
        (
            "a.vue",
            "<script setup>",
            "<template><my-tag v-auto-focus @click=\"show(); open = true\"/></template>",
        ),
        ("a.svelte", "<script>", "<MyTag use:vAutoFocus bind:open on:click={show} />"),
        ("a.html", "<script>", "<p onclick=\"show(); open = true\">"),
    ] {
        let code = "let open = false; const fixed = 7; function show(x) { probe(open, x) }\n\
                    const MyTag = x => probe(x), vAutoFocus = x => probe(x); show(1); MyTag(1); vAutoFocus(1); probe(fixed)";
        assert_eq!(probed(path, &format!("{script}{code}</script>\n{markup}")), ["7"], "{path}");
    }
}

#[test]
fn a_component_links_to_its_importer() {
    let sandbox = Sandbox::new(&[
        ("main.js", "import A, { size } from './a.vue'; import B from './b.vue'; probe(A, B, size())"),
        ("a.vue", "<script>export function size() { return 7 }</script><script setup>let x</script>"),
        ("b.vue", "<script src=\"./b.js\"></script>"),
        ("b.js", "export default {}"),
    ]);
    assert_eq!(sandbox.rows(FILES, "main.js"), ["a.vue\tok", "b.js\tok", "b.vue\tok", "main.js\tok"]);
    let goal = "call_to(_c, \"probe\"), argument(_c, i, _v), constant(_v, _), i < 2";
    assert_eq!(sandbox.rows(goal, "main.js"), [""; 0]);
    assert_eq!(sandbox.rows("calls(_, _f), function(_f, name), name = \"size\"", "main.js"), ["size"]);
}

#[test]
fn a_script_without_an_extension_is_known_by_its_first_line() {
    let sandbox = Sandbox::new(&[
        ("bin/a", &format!("#!/usr/bin/env node\n{INJECTION}")),
        ("bin/b", "#!/usr/bin/env -S FOO=1 node --no-warnings\r\nf()"),
        ("bin/c-1.2", "#! /usr/local/bin/nodejs\nf()"),
        ("bin/d", "#!/usr/bin/env -S deno run --allow-net\nf(x as T)"),
        ("bin/e", "#!/usr/bin/env npx ts-node\nf(<T>x)"),
        ("bin/f", "#!/usr/bin/env yak\nx := 1"),
        ("bin/shell", "#!/bin/sh node\n"),
        ("bin/nodemon", "#!/usr/bin/env nodemon-like\n"),
        ("LICENSE", "node"),
    ]);
    assert_eq!(
        sandbox.rows(FILES, "."),
        ["a", "b", "c-1.2", "d", "e", "f"].map(|name| format!("bin/{name}\tok"))
    );
    sandbox.run("check .").exits(1).prints("bin/a:3:");
    sandbox.run("corpus run . --baseline b.txt --bless").exits(0);
    assert!(
        sandbox.read("b.txt").contains("command-injection") && sandbox.read("b.txt").contains("bin/f ok")
    );
}

#[test]
fn a_file_that_is_named_is_read_whatever_its_extension() {
    let silenced = INJECTION.replace("app.get", "// ssalog-ignore: command-injection\napp.get");
    let sandbox = Sandbox::new(&[("a.es6", INJECTION), ("Jakefile", &silenced)]);
    sandbox.run("check a.es6").exits(1).prints("command-injection");
    sandbox.run("check Jakefile").exits(0).tells("checked 1 file");
}

#[test]
fn flow_is_analysed_where_it_means_the_same_as_typescript() {
    let typed = "/**\n * @flow strict\n */\nimport type { T } from 't'\nfunction f(x: string, y?: T): void { a(x) }\nf()";
    assert_eq!(calls("a.js", typed), ["a"]);
    // Without the pragma this compares.
    assert_eq!(calls("a.js", "'use strict'\n// @flow\na<T>(x)"), ["a"]);
    assert_eq!(calls("a.js", "// @flowise\nb(a<T>(x))"), ["b"]);
    assert_eq!(calls("a.jsx", "// @flow\nconst id = <T>(x: T) => a(x)\nid()"), ["a"]);
    assert_eq!(calls("a.js", "// @flow\nx = a<b>\nc()"), ["c"]);
}

#[test]
fn other_flow_is_named_as_flow() {
    let sandbox = Sandbox::new(&[
        ("cast.js", "// @flow\nconst x = (y: any); type T = {| a: 1 |}"),
        ("enum.js", "// @flow\nenum E { A }\nif (E.A) f()"),
    ]);
    assert_eq!(sandbox.rows(FILES, "."), ["cast.js\tsyntax-error", "enum.js\tsyntax-error"]);
    sandbox.run("check .").exits(1).prints("written in Flow");
    sandbox.run("check . --strict").exits(2);
}
