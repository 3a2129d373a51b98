//! The words of the flags whose values are enums of the engine's, which knows nothing of clap.

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::analysis::values::Numbering;
use crate::report::table::Format;
use crate::workspace::Tests;

macro_rules! choices {
    ($($type:ident { $($variant:ident $word:literal $help:literal)* })*) => {$(
        impl ValueEnum for $type {
            fn value_variants<'a>() -> &'a [$type] {
                &[$($type::$variant),*]
            }

            fn to_possible_value(&self) -> Option<PossibleValue> {
                Some(match self {
                    $($type::$variant => PossibleValue::new($word).help($help),)*
                })
            }
        }
    )*};
}

choices! {
    Numbering {
        Local "local" "Classic local value numbering: one hash table for each block"
        Dominator "dominator" "One hash table, scoped by the dominator tree"
        Egraph "egraph" "Congruence closure with algebra, the heap, and optimistic loops"
    }
    Tests {
        Linked "linked" "Tests are one program with the code that they import"
        Apart "apart" "The application is analysed without its tests, to which it is unknown code"
    }
    Format {
        Table "table" "Aligned columns, or in a pipe tabs; a node is its position and source text"
        Tsv "tsv" "Tab-separated, with a header; a node is its number"
        Csv "csv" "Comma-separated, with a header; a node is its number"
        Json "json" "An array with an object for each row"
    }
}
