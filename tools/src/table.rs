//! Plain tables, as wide as their cells.

use comfy_table::{CellAlignment, Table, presets};

/// A title that starts with `>` has its column aligned to the right. Cells must be escaped already.
pub fn of(titles: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_header(titles.iter().map(|title| title.trim_start_matches('>')))
        .add_rows(rows);
    for (column, title) in table.column_iter_mut().zip(titles) {
        column.set_padding((0, 2));
        if title.starts_with('>') {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt() + "\n"
}

/// A label and a value on each line.
pub fn of_fields(fields: &[(&str, String)]) -> String {
    let width = fields.iter().map(|(label, _)| label.len()).max();
    let width = width.unwrap_or(0) + 2;
    let line = |(label, value): &(&str, String)| format!("{:width$}{value}\n", format!("{label}:"));
    fields.iter().map(line).collect()
}
