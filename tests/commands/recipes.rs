//! Runs each query of docs/recipes.md on a small application.

use pretty_assertions::assert_eq;

use crate::sandbox::Sandbox;

const APPLICATION: [(&str, &str); 4] = [
    ("package.json", r#"{ "main": "api.js" }"#),
    ("api.js", "export function offered() {}\n"),
    (
        "server.js",
        r#"import express from "express";
import { authorize, remove, requireLogin, unpack } from "./users.js";
const app = express(), users = express.Router();
users.delete("/:id", function careless(req) { remove(req.params.id); });
users.put("/:id", function careful(req) { authorize(req); void remove(req.params.id); });
users.post("/import", requireLogin, async function importer(req) { await unpack(req.body); });
app.use("/users", users);
"#,
    ),
    (
        "users.js",
        r#"import Zip from "adm-zip";
import { PrismaClient } from "@prisma/client";
const db = new PrismaClient();
export function authorize(req) { if (!req.user) throw new Error("no"); }
export function requireLogin(req, res, next) { next(); }
export async function remove(id) { await db.user.delete({ id }); }
export async function unpack(data) { new Zip(data).extractAllTo("in"); await db.user.create(data); }
export function forgotten(data) { new Zip(data).extractAllTo("old"); }
"#,
    ),
];

#[test]
fn each_recipe_gives_its_answer() {
    let page = include_str!("../../docs/recipes.md");
    let recipes =
        Vec::from_iter(page.split("```datalog").skip(1).map(|rest| rest.split("```").next().unwrap()));
    let expected: [(&str, &[&str]); 6] = [
        (
            "endpoint(method, path, _f, middleware), function(_f, name)",
            &[
                "DELETE\t/users/:id\t\tcareless",
                "POST\t/users/import\trequireLogin\timporter",
                "PUT\t/users/:id\t\tcareful",
            ],
        ),
        ("unchecked_write(_c), source_text(_c, text)", &["db.user.delete({ id })"]),
        (r#"caller("remove", by, _, basis)"#, &["careful\tproved", "careless\tproved"]),
        ("vulnerable_call(_c), location(_c, _, line, _)", &["7"]),
        ("floating(_c), location(_c, _, line, _)", &["4"]),
        ("unused_export(path, name)", &["users.js\tforgotten"]),
    ];
    assert_eq!(recipes.len(), expected.len());
    let sandbox = Sandbox::new(&APPLICATION);
    for (recipe, (goal, rows)) in recipes.into_iter().zip(expected) {
        sandbox.write("recipe.dl", recipe);
        assert_eq!(sandbox.rows(goal, "--rules recipe.dl ."), rows, "{goal}");
    }
}
