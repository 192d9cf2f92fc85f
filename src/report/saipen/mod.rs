//! The SAIPEN workspace as text.

mod collected;
mod overview;
mod pen;
mod subs;
mod workspace;

pub use collected::{Collected, Trespass, collected, collected_json, trespass};
pub use overview::{EventView, Overview, TicketView, overview, tickets};
pub use pen::{Cut, Penned, cut, cut_json, penned};
pub use subs::{EntryView, Role, SubView, role, sub_list, sub_status};
pub use workspace::{Initialised, Logged, Recovered, Validation, initialised, logged, recovered, validation};

use super::style::{DIM, PLAIN, paint};
use super::table;
use crate::model::{printable, shell_word};
use crate::saipen::Mention;

/// Why an unattributed path may be someone's, and how they take it. One line, with no newline.
pub fn mention(mention: &Mention) -> String {
    let Mention { path, file, line, ticket, agent, excerpt } = mention;
    let about: Vec<&str> = [ticket, agent].into_iter().flatten().map(String::as_str).collect();
    let about = if about.is_empty() { String::new() } else { format!(" ({})", about.join(", ")) };
    format!(
        "{path} is mentioned in {file}:{line}{about}: {}; if it is yours, `saiguard claim {}`",
        paint(DIM, format!("\"{excerpt}\"")),
        shell_word(path.as_bytes())
    )
}

/// Rows of other people's text, aligned.
fn columns(rows: &[Vec<&str>], indent: &str) -> String {
    let cells = |row: &Vec<&str>| row.iter().map(|text| (PLAIN, printable(text))).collect();
    table::text(&rows.iter().map(cells).collect::<Vec<_>>(), indent)
}

/// A line for each value that is given.
fn facts(facts: &[(&str, &Option<String>)]) -> String {
    let given = facts.iter().filter_map(|(label, value)| Some((label, value.as_ref()?)));
    given
        .map(|(label, value)| [&paint(DIM, format!("{label:8}")), " ", &printable(value), "\n"].concat())
        .collect()
}
