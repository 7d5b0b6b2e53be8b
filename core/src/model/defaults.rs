//! Leaving out what has its default, so that a new field changes no stored bytes.

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
