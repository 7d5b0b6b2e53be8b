//! Flags that several commands share, and how the library's types are spelled as flags.

pub(super) mod execution;
pub(super) mod grid;
pub(super) mod results;
pub(super) mod scenario;
mod values;

/// Spells an enum of the library as the values of a flag: `Variant = "name" | "alias": "help"`.
/// A variant that is left out does not compile.
macro_rules! value_enum {
    ($type:ty { $($variant:ident = $name:literal $(| $alias:literal)*: $help:literal,)+ } $(but not $hidden:pat)?) => {
        impl clap::ValueEnum for $type {
            fn value_variants<'a>() -> &'a [Self] {
                &[$(Self::$variant),+]
            }

            fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
                use clap::builder::PossibleValue;
                Some(match self {
                    $(Self::$variant => PossibleValue::new($name)$(.alias($alias))*.help($help),)+
                    $($hidden => return None,)?
                })
            }
        }
    };
}
pub(super) use value_enum;

/// Reads a flag that counts something of which there must be some.
pub(super) fn at_least_one<T: std::str::FromStr>(text: &str) -> Result<T, &'static str> {
    text.parse().map_err(|_| "must be a whole number, at least 1")
}
