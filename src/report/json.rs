//! JSON that is safe for a terminal: what it would act on is written as `\u` escapes, which lose nothing.

use serde_json::Value;

use crate::source::printable;

pub(crate) fn compact(value: &Value) -> String {
    escape(&value.to_string())
}

/// Indented, with a final line break.
pub(crate) fn pretty(value: &Value) -> String {
    escape(&format!("{value:#}\n"))
}

/// serde_json has already escaped the characters below a space.
fn escape(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if c >= '\x7f' && printable(c.encode_utf8(&mut [0; 4])).starts_with('\\') {
            safe.push_str(&format!("\\u{:04x}", c as u32));
        } else {
            safe.push(c);
        }
    }
    safe
}
