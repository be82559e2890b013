//! Everything made from the tables in `compat/mqi/tables/`.

pub mod attributes;
pub mod c;
pub mod rust;
pub mod table;
