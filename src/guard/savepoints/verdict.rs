//! Applies every rule to some savepoints, and says where each fault is and how much it weighs.

use std::cell::LazyCell;

use serde::Serialize;

use crate::config::Globs;
use crate::model::RepoPath;
use crate::savepoint::{
    Catalogue, Document, Finding, Level, Rule, Savepoint, VersionHistory, is_version_history,
};

#[derive(Clone, Debug, Serialize)]
pub struct Diagnostic {
    pub path: RepoPath,
    /// Lines and columns count from 1, and columns count characters.
    pub line: usize,
    pub column: usize,
    /// The first column past the fault.
    pub end_column: usize,
    pub severity: Level,
    pub rule: Rule,
    pub message: String,
    pub fix: String,
    /// `savepoint fmt` makes the fix.
    pub fixable: bool,
    pub fenced: bool,
    pub source: String,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Verdict {
    pub savepoints: usize,
    pub errors: usize,
    pub warnings: usize,
    pub diagnostics: Vec<Diagnostic>,
}

impl Verdict {
    pub fn blocks(&self) -> bool {
        self.errors > 0
    }
}

/// The rest of the project, which drift savepoints and syntax proposals refer to.
pub struct Surroundings<'a> {
    pub documents: Vec<&'a Document>,
    /// Whether a version history may have been edited along with this file.
    pub history_accompanies: &'a dyn Fn(&RepoPath) -> bool,
}

/// Whether `path` is part of the surroundings. A version history is, even where it is not itself judged.
pub fn is_consulted(path: &RepoPath, ignore: &Globs) -> bool {
    is_version_history(path) || !ignore.matches(path)
}

/// If not, the rest of the project need not be read.
pub fn needs_surroundings(savepoints: &[Savepoint]) -> bool {
    savepoints.iter().any(|savepoint| savepoint.tag.is_drift() || savepoint.tag.is_proposal())
}

pub fn judge(savepoints: &[Savepoint], surroundings: &Surroundings, strict: bool) -> Verdict {
    let documents = || surroundings.documents.iter().copied();
    let catalogue = LazyCell::new(|| Catalogue::new(documents()));
    let history =
        LazyCell::new(|| VersionHistory::new(documents().filter(|file| is_version_history(&file.path))));
    let mut diagnostics = Vec::new();
    for &savepoint in savepoints {
        let mut findings = savepoint.findings();
        if savepoint.tag.is_drift() && !savepoint.tag.is_version_2() {
            findings.extend(catalogue.judge_drift(savepoint));
        }
        if savepoint.tag.is_proposal() && !savepoint.tag.is_version_2() {
            let accompanied = (surroundings.history_accompanies)(&savepoint.document.path);
            findings.extend(history.judge_proposal(savepoint, accompanied));
        }
        let start = diagnostics.len();
        diagnostics.extend(findings.into_iter().map(|finding| diagnostic(savepoint, finding, strict)));
        diagnostics[start..].sort_by_key(|diagnostic| (diagnostic.line, diagnostic.column));
    }
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.severity == Level::Error).count();
    Verdict { savepoints: savepoints.len(), errors, warnings: diagnostics.len() - errors, diagnostics }
}

fn diagnostic(savepoint: Savepoint, finding: Finding, strict: bool) -> Diagnostic {
    let Finding { rule, spot, message, fix, fixable } = finding;
    let parts = savepoint.document.line_around(spot);
    let column = parts[0].chars().count() + 1;
    let fenced = savepoint.tag.fenced;
    Diagnostic {
        path: savepoint.document.path.clone(),
        line: spot.line,
        column,
        end_column: column + parts[1].chars().count(),
        severity: match (strict, fenced) {
            (true, _) => Level::Error,
            (false, true) => Level::Warning,
            (false, false) => rule.level(),
        },
        rule,
        message,
        fix,
        fixable,
        fenced,
        source: parts.concat(),
    }
}
