//! The options of each savepoint command.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum};

use crate::savepoint::{IMPORTANCES, Instant, Period};

#[derive(Args)]
pub struct Check {
    /// Files or folders, or `-` for standard input [default: the whole working tree]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Check only the savepoints that the next commit adds or changes, as they are staged
    #[arg(long)]
    pub staged: bool,
    /// Check only the savepoints that B has added or changed since it parted from A
    #[arg(long, value_name = "A..B", conflicts_with = "staged")]
    pub range: Option<String>,
    /// Treat warnings as errors
    #[arg(long)]
    pub strict: bool,
    /// How to print the faults
    #[arg(long, value_enum, default_value = "text")]
    pub format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
    /// Annotations for GitHub Actions
    Github,
}

#[derive(Args)]
pub struct Fmt {
    /// Files or folders, or `-` to filter standard input [default: the whole working tree]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Change nothing, and exit 1 if a file would change
    #[arg(long)]
    pub check: bool,
}

#[derive(Args)]
pub struct New {
    /// The `#` line: one line that names the moment
    pub headline: String,
    /// The domain, such as `decision` or `system_logic`
    #[arg(long)]
    pub category: String,
    /// The purpose, such as `declaration`, `revision` or `drift_detected`
    #[arg(long)]
    pub function: String,
    /// The project that it belongs to
    #[arg(long)]
    pub project: Option<String>,
    /// Search terms, separated by commas or given one by one
    #[arg(long, alias = "keyword", value_delimiter = ',')]
    pub keywords: Vec<String>,
    /// What was decided or realised, so that it makes sense without the conversation
    #[arg(long)]
    pub context: Option<String>,
    /// Its priority
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(IMPORTANCES))]
    pub importance: Option<String>,
    /// How sure you are, such as `strong`, `moderate` or `provisional`
    #[arg(long)]
    pub confidence: Option<String>,
    /// The people, sources or savepoints behind it
    #[arg(long)]
    pub influence: Option<String>,
    /// When it happened, in ISO 8601 with any time zone [default: now]
    #[arg(long, value_parser = instant)]
    pub timestamp: Option<Instant>,
    /// Add it to the end of this file, as a comment if that is source code
    #[arg(long, value_name = "FILE")]
    pub append: Option<PathBuf>,
    /// Save it as a new file under `.savepoints/`
    #[arg(long, conflicts_with = "append")]
    pub save: bool,
}

fn instant(text: &str) -> Result<Instant, &'static str> {
    Instant::parse(text).ok_or("give a date, a time and a zone, such as 2026-03-13T05:00:00Z")
}

#[derive(Args)]
pub struct List {
    /// Files or folders, or `-` for standard input [default: the whole working tree]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Only this project; repeat for any of several
    #[arg(long)]
    pub project: Vec<String>,
    /// Only with this keyword; repeat for all of several
    #[arg(long, alias = "keywords", value_delimiter = ',')]
    pub keyword: Vec<String>,
    /// Only this category; repeat for any of several
    #[arg(long)]
    pub category: Vec<String>,
    /// Only this function; repeat for any of several
    #[arg(long)]
    pub function: Vec<String>,
    /// Only this importance; repeat for any of several
    #[arg(long, ignore_case = true, value_delimiter = ',', value_parser = PossibleValuesParser::new(IMPORTANCES))]
    pub importance: Vec<String>,
    /// From this date (in UTC), time or age, such as `2026-03-13` or `2weeks`
    #[arg(long, value_name = "WHEN")]
    pub since: Option<Period>,
    /// Up to and including this date, time or age
    #[arg(long, value_name = "WHEN")]
    pub until: Option<Period>,
    /// Only with this text in the headline or a field
    #[arg(long, alias = "grep")]
    pub text: Option<String>,
    /// Only the newest N
    #[arg(long, short = 'n', value_name = "N")]
    pub last: Option<usize>,
    /// Show context, keywords, confidence and influence too
    #[arg(long, short)]
    pub long: bool,
}
