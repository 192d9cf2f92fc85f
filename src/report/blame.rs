//! Every line of a working file, with the owner of each uncommitted one.

use std::fmt::Write;

use serde_json::{Value, json};

use super::diff;
use super::style::{DIM, owner_style, paint};
use crate::model::{Mark, Timestamp};
use crate::weave::{FileWeave, NumberedLine};

fn visible(file: &FileWeave) -> impl Iterator<Item = NumberedLine<'_>> {
    file.weave().numbered().filter(|line| line.line.is_visible() && !file.is_whole())
}

pub fn text(file: &FileWeave, now: Timestamp) -> String {
    let details = |mark: &Mark| {
        let base = mark.credit.base_head.map(|base| format!(", on {}", base.short())).unwrap_or_default();
        format!("{}{base}", mark.credit.at.age(now))
    };
    let widest = |text: &dyn Fn(&Mark) -> String| {
        visible(file)
            .filter_map(|line| line.line.added())
            .map(|mark| text(mark).chars().count())
            .max()
            .unwrap_or(0)
    };
    let (name_width, details_width) = (widest(&|mark| mark.owner().to_string()), widest(&details));
    let digits = visible(file).count().to_string().len();
    let mut text = diff::heading(file);
    for NumberedLine { line, working, .. } in visible(file) {
        let gutter = line.added().map_or(" ".repeat(name_width + details_width + 2), |mark| {
            let name = paint(owner_style(mark.owner()), format!("{:name_width$}", mark.owner()));
            format!("{name}  {}", paint(DIM, format!("{:details_width$}", details(mark))))
        });
        let _ = writeln!(
            text,
            "  {gutter} {} {}",
            paint(DIM, format!("{working:>digits$} │")),
            diff::shown(&line.text)
        );
    }
    text
}

pub fn json(file: &FileWeave, common: bool) -> Value {
    let line = |NumberedLine { line, working, .. }: NumberedLine| {
        let place = json!({ "line": working, "text": String::from_utf8_lossy(line.text.body()) });
        let committed = || json!({ "state": "committed", "agents": [] });
        super::json::extended(
            place,
            line.added().map_or_else(committed, |mark| super::json::credit(&mark.credit, common)),
        )
    };
    let changes: Vec<Value> =
        file.changes().iter().map(|change| super::json::change(change, common)).collect();
    json!({ "path": file.path(), "lines": visible(file).map(line).collect::<Vec<_>>(), "changes": changes })
}
