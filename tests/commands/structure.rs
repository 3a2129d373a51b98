//! The facts about JavaScript's modules, classes, expressions and routes.

use pretty_assertions::assert_eq;

use crate::sandbox::Sandbox;

const ROUTES: &str = "route(_f, method, path), function(_f, name)";
const MIDDLEWARE: &str = "route_middleware(_, _, path, _v), source_text(_v, text)";

#[test]
fn imports_and_exports_are_listed_however_they_are_written() {
    let sandbox = Sandbox::new(&[
        (
            "a.ts",
            "import d, { x as y } from './b';\nimport type { T } from './b';\nimport 'c';\nexport const z = () => y;\nexport type U = T;\n",
        ),
        ("b.js", "const { join: glue } = require('path');\nexports.x = function own() {};\n"),
    ]);
    let imports = ["./b\tdefault\td", "./b\tx\ty", "c\t\t", "path\tjoin\tglue"];
    assert_eq!(sandbox.rows("import_of(_, specifier, imported, local)", "."), imports);
    assert_eq!(sandbox.rows("import_target(_, path)", "."), ["b.js"]);
    assert_eq!(sandbox.rows("export_of(_, name)", "."), ["z"]);
    assert_eq!(
        sandbox.rows("exported_function(path, name, _f), function(_f, own)", "."),
        ["a.ts\tz\tz", "b.js\tx\town"]
    );
}

#[test]
fn classes_have_methods_parents_decorators_and_annotations() {
    let code = r#"import { Injectable as Service, Inject } from "@nestjs/common";
import { EventEmitter } from "node:events";
interface Store {}
class Base extends EventEmitter { static make() {} }
@Service() export class Shop extends Base implements Store {
  @Inject() till;
  get size() { return 1; }
  async sell(item: string): Promise<void> {}
}"#;
    let sandbox = Sandbox::new(&[("a.ts", code)]);
    let ask = |goal: &str| sandbox.rows(goal, ".");
    assert_eq!(ask("class(_f), function(_f, name)"), ["Base", "Shop"]);
    let methods = ["make\tstatic\tBase", "sell\tinstance\tShop", "size\tgetter\tShop"];
    assert_eq!(ask("class_method(_c, name, _, kind), function(_c, class)"), methods);
    assert_eq!(ask("extends(_c, parent), function(_c, class)"), ["Base\tShop", "events.EventEmitter\tBase"]);
    assert_eq!(ask("subclass(_c, _p), function(_c, class), function(_p, parent)"), ["Shop\tBase"]);
    assert_eq!(ask("implements(_, name)"), ["Store"]);
    assert_eq!(ask("decorator(_, _, name)"), ["@nestjs/common.Inject", "@nestjs/common.Injectable"]);
    assert_eq!(ask("decorated_field(_, name)"), ["till"]);
    assert_eq!(ask("annotation(_, type)"), ["Promise<void>", "string"]);
    assert_eq!(ask("is_async(_f), function(_f, name)"), ["sell"]);
}

#[test]
fn expressions_have_their_facts() {
    let code = r#"export function* walk() {}
export class A { async f() { void (this /* own */ .users as any).find().first(); await new B(/a\/b/gi); } }
export const view = <a.Link to="/x" open />;"#;
    let sandbox = Sandbox::new(&[("a.tsx", code)]);
    let ask = |goal: &str| sandbox.rows(goal, ".");
    assert_eq!(ask("is_generator(_f), function(_f, name)"), ["walk"]);
    assert_eq!(ask("voided(_c), method_name(_c, name)"), ["first"]);
    assert_eq!(ask("awaits(_, _c), constructs(_c), call_to(_c, name)"), ["B"]);
    assert_eq!(ask("regex_literal(_, pattern, flags)"), ["a\\\\/b\tgi"]);
    assert_eq!(ask("receiver_path(_, path)"), ["this.users", "this.users.find()"]);
    assert_eq!(ask("jsx_element(_, tag)"), ["a.Link"]);
    assert_eq!(ask("jsx_attribute(_, name, _v), constant(_v, value)"), ["open\ttrue", "to\t/x"]);
    assert_eq!(ask(r#"calls(_c, _f), function(_f, "main"), n = count : synthetic(_c)"#), ["1"]);
}

#[test]
fn a_route_has_the_prefixes_and_the_middleware_of_its_routers() {
    for code in [
        r#"const express = require("express"); const app = express(), inner = express.Router();
           inner.get("/:id", guard, function show() {}); app.use("/users", inner);"#,
        r#"const app = require("express")(); app.use("/users", guard); app.route("/users/:id").get(function show() {});"#,
        r#"import Koa from "koa"; import Router from "@koa/router"; const inner = new Router({ prefix: "/users" });
           inner.get("/:id", guard, function show() {}); new Koa().use(inner.routes());"#,
        r#"import fastify from "fastify"; function guard() {}
           fastify().register(async (inner) => { inner.get("/:id", { preHandler: guard }, function show() {}); }, { prefix: "/users" });"#,
        r#"import { Hono } from "hono"; const inner = new Hono(); inner.get("/:id", guard, function show() {}); new Hono().route("/users", inner);"#,
        r#"import { Controller, Get, UseGuards } from "@nestjs/common";
           @Controller("users") @UseGuards(guard) export class Users { @Get(":id") show() {} }"#,
        r#"import fastify from "fastify"; const app = fastify();
           app.addHook("onRequest", guard); app.addHook("onResponse", log); app.get("/users/:id", function show() {});"#,
        r#"import { Controller, Get } from "@nestjs/common"; import { NestFactory } from "@nestjs/core";
           @Controller() export class Users { @Get(":id") show() {} }
           const app = await NestFactory.create(Root); app.setGlobalPrefix("users"); app.useGlobalGuards(guard); app.use("/other", log);"#,
        r#"import { Controller, Get, Module, UseGuards } from "@nestjs/common"; import { RouterModule } from "@nestjs/core";
           @Controller() @UseGuards(guard) export class Users { @Get() show() {} }
           @Module({ controllers: [Users] }) export class People {}
           RouterModule.register([{ path: "users", children: [{ path: ":id", module: People }] }]);"#,
        r#"import Router from "@koa/router"; const inner = new Router(); inner.prefix("/users"); inner.get("/:id", guard, function show() {});"#,
        r#"import { Hono } from "hono"; const app = new Hono();
           app.use("/users", log); app.use("/users/*", guard); app.get("/users/:id", function show() {});"#,
        r#"import fastify from "fastify"; const app = fastify(); app.get("/users/:id", function show() {}); app.addHook("preHandler", guard);"#,
        r#"import fastify from "fastify"; import plugin from "fastify-plugin"; const app = fastify();
           app.register(plugin(async (it) => { it.addHook("onRequest", guard); }));
           app.register(plugin(async (it) => { it.get("/users/:id", function show() {}); }), { prefix: "/ignored" });"#,
        r#"import make from "fastify";
           make().register(async (fastify) => { fastify.get("/:id", guard, function show() {}); }, { prefix: "/users" });"#,
        r#"export const other = (fastify) => fastify.addHook("onRequest", log);
           export default async function (fastify) { fastify.addHook("onRequest", guard); fastify.get("/users/:id", function show() {}); }"#,
        r#"const app = require("express")(), users = { one: [guard, function show() {}] }; app.get("/users/:id", users.one);"#,
        r#"import { Controller, Get, UseGuards } from "@nestjs/common"; @UseGuards(guard) abstract class Base { @Get(":id") show() {} }
           @Controller("users") export class Users extends Base {} @Controller("other") export class Other extends Base { show() {} }"#,
        r#"import make from "fastify"; import plugin from "fastify-plugin"; export const other = (fastify) => fastify.addHook("onRequest", log);
           make().register(plugin(async (it) => { it.addHook("onRequest", guard); it.get("/:id", function show() {}); }, { encapsulate: true }), { prefix: "/users" });"#,
    ] {
        let sandbox = Sandbox::new(&[("a.ts", code)]);
        assert_eq!(sandbox.rows(ROUTES, "."), ["GET\t/users/:id\tshow"], "{code}");
        assert_eq!(sandbox.rows(MIDDLEWARE, "."), ["/users/:id\tguard"], "{code}");
    }
}

#[test]
fn routes_are_found_in_lists_spreads_and_helpers() {
    let ask = |code: &str, goal: &str| {
        let start = "const app = require('express')(); function show() {} function guard() {}\n";
        Sandbox::new(&[("a.js", &format!("{start}{code}"))]).rows(goal, ".")
    };
    let helper =
        "function add(...all) { const [to, verb, path] = all; to[verb](path, all[all.length - 1]); }";
    for (code, expected) in [
        ("app.get(['/a', '/b'], show);", &["GET\t/a\tshow", "GET\t/b\tshow"][..]),
        ("app.get('/a', ...more(), show);", &["GET\t/a\tshow"]),
        ("app.get(/^a/, show);", &["GET\t/*\tshow"]),
        ("app.get('/a', show, (error, req, res, next) => {});", &["GET\t/a\tshow"]),
        (
            "app[verb()]('/a', show); app.post('/b', guard); app.route('/c');",
            &["ALL\t/a\tshow", "POST\t/b\tguard"],
        ),
        (
            &format!("{helper} add(app, 'put', '/a', show); add(app, 'get', '/b', 1, guard);"),
            &["GET\t/b\tguard", "PUT\t/a\tshow"],
        ),
    ] {
        assert_eq!(ask(code, ROUTES), expected, "{code}");
    }
    let lists = (1..9).map(|at| format!("const a{at} = [{}];", format!("a{},", at - 1).repeat(20)));
    assert_eq!(
        ask(&format!("const a0 = [guard]; {} app.get('/', a8, show);", lists.collect::<String>()), ROUTES),
        ["GET\t/\tshow"]
    );

    let guarded = "route_middleware(_, method, path, _)";
    assert_eq!(ask("app.get('/a', show); app.post('/a', guard, show);", guarded), ["POST\t/a"]);
    assert_eq!(ask("app.route('/a').all(guard).get(show); app.get('/a/b', show);", guarded), ["GET\t/a"]);
    assert_eq!(
        ask(
            "app.all('/a/*', guard); app.all('/b', guard); app.get('/a/b', show); app.get('/b/a', show);",
            guarded
        ),
        ["GET\t/a/b"]
    );
    let spread =
        "const all = { preHandler: [guard] }; require('fastify')().get('/a', { ...all, schema }, show);";
    assert_eq!(ask(spread, guarded), ["GET\t/a"]);
    assert_eq!(ask("app.all('/a/*', guard); app.get('/a', show);", guarded), [""; 0]);
    assert_eq!(
        ask("const it = require('fastify')(); it.all('/*', guard); it.get('/a', show);", guarded),
        [""; 0]
    );
    assert_eq!(ask("app.get('/a', show).post('', guard);", ROUTES), ["GET\t/a\tshow", "POST\t/\tguard"]);
    let chained = "new (require('hono').Hono)().get('/a', show).post(guard);";
    assert_eq!(ask(chained, ROUTES), ["GET\t/a\tshow", "POST\t/a\tguard"]);
    let late = "function early() { app.get('/a', show); } early(); app.use(guard); app.get('/b', show);";
    assert_eq!(ask(late, guarded), ["GET\t/b"]);
    assert_eq!(
        ask("app.use('/a/:id', guard); app.get('/a/:key/b', show); app.get('/ab', show);", guarded),
        ["GET\t/a/:key/b"]
    );
}

#[test]
fn a_file_of_next_is_a_route() {
    let sandbox = Sandbox::new(&[
        ("app/(shop)/users/[id]/route.ts", "export async function GET() {}\nexport function helper() {}"),
        ("pages/api/ping/index.ts", "export default function ping() {}"),
        ("app/api/app/route.ts", "export async function GET() {}"),
        ("app/_old/route.ts", "export async function GET() {}"),
    ]);
    assert_eq!(
        sandbox.rows(ROUTES, "."),
        ["ALL\t/api/ping\tping", "GET\t/api/app\tGET", "GET\t/users/[id]\tGET"]
    );
}
