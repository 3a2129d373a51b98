//! What differs in the models of JavaScript.

use pretty_assertions::assert_eq;

use super::{errors, function, rejects, rejects_in};
use crate::models::*;

#[test]
fn a_file_goes_to_the_language_that_it_names() {
    let mut models = AllModels::default();
    let text = "language = 'javascript'\n[functions]\n'@scope/my-lib.run' = '([]RegExp, () -> bool)'";
    models.add(FileId(0), text).unwrap();
    assert_eq!(models.yak.global("@scope/my-lib"), None);
    assert_eq!(models.javascript.global("@scope/my-lib"), Some(Item::Module));
    let run = function(&models.javascript, "@scope/my-lib.run");
    assert_eq!(run.signature.parameters[0], Type::Array(Box::new(Type::Instance("RegExp".into()))));
    assert_eq!(
        (run.signature.results.as_slice(), run.callbacks),
        (&[Type::Undefined][..], Callbacks::Queued)
    );
}

#[test]
fn a_function_may_have_members_and_modules_may_nest() {
    let models = Models::javascript();
    for name in ["Number", "Number.isInteger", "express", "express.Router", "fs/promises.readFile"] {
        assert_eq!(&*function(&models, name).name, name);
    }
    for module in ["Math", "fs", "fs.promises", "fs/promises", "Object.prototype"] {
        assert_eq!(models.global(module), Some(Item::Module), "{module}");
    }
    assert_eq!(function(&models, "path.posix.join").effect, Effect::Pure);
    assert!(models.members("fs").contains(&"promises") && !models.members("").contains(&"fs.promises"));
    assert_eq!((models.global("println"), models.global("path.posix.posix")), (None, None));
}

#[test]
fn shipped_members_are_found() {
    let models = Models::javascript();
    let push = models.method(Receiver::Array, "push").unwrap();
    assert_eq!((&*push.name, push.effect, push.rebinds), ("array.push", Effect::ModifiesSelf, false));
    assert!(models.method(Receiver::Array, "sort").unwrap().shares);
    assert_eq!(models.method(Receiver::Function, "bind").unwrap().intrinsic, Some(Intrinsic::Bind));
    assert_eq!(models.method(Receiver::Named("Promise"), "then").unwrap().callbacks, Callbacks::Queued);
    for receiver in [Receiver::String, Receiver::Array, Receiver::Function] {
        assert_eq!(models.field(receiver.name(), "length"), Some(&Type::Number));
    }
}

#[test]
fn what_can_run_or_install_accessors_is_unknown() {
    let models = Models::javascript();
    let named = ["assign", "create", "defineProperty", "freeze", "setPrototypeOf"];
    let reflect = models.members("Reflect").into_iter().map(|name| format!("Reflect.{name}"));
    for name in named.map(|name| format!("Object.{name}")).into_iter().chain(reflect) {
        let model = function(&models, &name);
        assert!(model.effect == Effect::Unknown && model.taint.is_some(), "{name}");
    }
    assert!(function(&models, "eval").sees_scope);
}

#[test]
fn each_language_refuses_the_other_s_words() {
    rejects_in(
        "javascript",
        "functions",
        &[
            ("f = '(int)'", "int: unknown type `int`"),
            ("f = '(chan T)'", "chan: unknown type `chan`"),
            ("f = '() -> (bool, bool)'", "(bool, bool): a JavaScript function has one result"),
            ("f = '() -> []T'", "'() -> []T': nothing gives the type variable `T` a value"),
            ("f = { type = '(func)', callbacks = 'later' }", "'later': unknown kind of callbacks"),
            ("f = { type = '(any)', intrinsic = 'length' }", "'length': unknown intrinsic"),
            ("f = { type = '(any)', intrinsic = 'call' }", "'call': only a method of `function`"),
            ("'lib.a-b' = '()'", "'lib.a-b': this is not a valid name"),
        ],
    );
    rejects_in(
        "javascript",
        "methods",
        &[
            ("'[]T.f' = { type = '()', rebinds = false }", "false: no JavaScript method can rebind"),
            ("'string.f' = { type = '()', effect = 'modifies-self' }", "'modifies-self': a receiver of"),
            ("'func.f' = '()'", "'func.f': `func` cannot have methods; write `function`"),
        ],
    );
    rejects(
        "functions",
        &[
            ("f = '(number)'", "number: unknown type `number`"),
            ("f = { type = '(func)', callbacks = 'queued' }", "'queued': unknown kind of callbacks"),
            ("'a/b.f' = '()'", "'a/b.f': this is not a valid name"),
        ],
    );
    rejects("methods", &[("'func.f' = '()'", "'func.f': `func` cannot have methods")]);
}

#[test]
fn every_documented_example_loads() {
    let examples: Vec<&str> = include_str!("../../../docs/models.md").split("```toml").skip(1).collect();
    assert!(examples.iter().any(|example| example.contains("\"javascript\"")));
    for example in examples {
        assert_eq!(errors(example.split_once("```").unwrap().0), [""; 0]);
    }
}
