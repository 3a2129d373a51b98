//! What ECMAScript does without being told to.

use crate::ir::{Constant, Installer, Semantics};

pub(super) static ECMASCRIPT: Semantics = Semantics {
    unassigned: Constant::Undefined,
    has_properties: true,
    global_object: &["globalThis", "global", "window", "self"],
    inherited: &[
        "constructor",
        "hasOwnProperty",
        "isPrototypeOf",
        "propertyIsEnumerable",
        "toLocaleString",
        "toString",
        "valueOf",
        "__defineGetter__",
        "__defineSetter__",
        "__lookupGetter__",
        "__lookupSetter__",
    ],
    prototype_key: Some("__proto__"),
    conversions: &["valueOf", "toString", "toJSON", "then", "@@toPrimitive", "@@hasInstance"],
    conversion_symbols: &[
        "toPrimitive",
        "Symbol.toPrimitive",
        "hasInstance",
        "Symbol.hasInstance",
        "util.inspect.custom",
        "nodejs.util.inspect.custom",
    ],
    matchers: &[
        ("@@match", "Symbol.match"),
        ("@@matchAll", "Symbol.matchAll"),
        ("@@replace", "Symbol.replace"),
        ("@@search", "Symbol.search"),
        ("@@split", "Symbol.split"),
    ],
    installers: &[
        ("defineProperty", Installer::Keyed(1)),
        ("Object.defineProperty", Installer::Keyed(1)),
        ("Reflect.defineProperty", Installer::Keyed(1)),
        ("__defineGetter__", Installer::Keyed(0)),
        ("__defineSetter__", Installer::Keyed(0)),
        ("defineProperties", Installer::Unkeyed),
        ("Object.defineProperties", Installer::Unkeyed),
        ("Proxy", Installer::Unkeyed),
        ("revocable", Installer::Unkeyed),
        ("Proxy.revocable", Installer::Unkeyed),
        ("Object.create", Installer::Create),
    ],
};
