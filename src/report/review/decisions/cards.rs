//! The decisions as a section of the page.

use std::fmt::Write;

use super::{Decision, Place};
use crate::report::review::html::{Escaped, command};
use crate::report::review::owners::Legend;

pub fn write(page: &mut String, decisions: &[Decision], legend: &Legend) {
    let count =
        if decisions.is_empty() { String::new() } else { format!(" <span>{}</span>", decisions.len()) };
    let _ = writeln!(page, "<section id=\"decisions\"><h2>Needs a decision{count}</h2>");
    if decisions.is_empty() {
        *page += "<p class=\"card calm\">Nothing waits for you.</p>\n";
    }
    for Decision { kind, question, places, more, choices, owners, .. } in decisions {
        let classes = if owners.is_empty() { String::new() } else { legend.filtered(owners) };
        let _ = write!(page, "<article class=\"card {classes}\"><span class=\"kind\">{kind}</span>");
        let _ = write!(page, "<div><p>{}</p><p class=\"places\">", Escaped(question));
        for Place { text, file } in places {
            let _ = match file {
                Some(number) => write!(page, "<a href=\"#file{number}\">{}</a> ", Escaped(text)),
                None => write!(page, "<span>{}</span> ", Escaped(text)),
            };
        }
        if *more > 0 {
            let _ = write!(page, "<span class=\"dim\">and {more} more</span>");
        }
        *page += "</p></div><dl>";
        for choice in choices {
            let _ = write!(page, "<dt>{}<dd>{}", Escaped(&choice.answer), command(&choice.command));
        }
        *page += "</dl></article>\n";
    }
    *page += "</section>\n";
}
