//! The library's enums as the values of flags.

use super::value_enum;
use crate::logs::DateOrder;

value_enum!(DateOrder {
    Dmy = "dmy": "Day, month, year",
    Mdy = "mdy": "Month, day, year",
});
