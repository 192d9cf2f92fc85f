//! The options of `commit`.

use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};

use super::arguments::typed_paths;
use super::{Globals, terminal};
use crate::guard::selection::Reach;
use crate::model::Failure;
use crate::ops::Workspace;
use crate::ops::commit::{Request, commit};
use crate::report::style;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  saiguard commit --as bob -m \"Add the parser\"\n  \
    saiguard commit --as bob -m \"Add the parser\" src/parser.rs\n  saiguard commit --all -m \"Save everyone's work\"")]
pub struct Arguments {
    /// The message; each further -m adds a paragraph
    #[arg(short, long, allow_hyphen_values = true)]
    message: Vec<OsString>,
    /// Read the message from a file, or from standard input for `-`
    #[arg(short = 'F', long, conflicts_with = "message")]
    file: Option<PathBuf>,
    /// Also take the lines that you share with others, who are credited and told
    #[arg(long)]
    shared: bool,
    /// Take everyone's changes, but for those of other agents that are working
    #[arg(long)]
    all: bool,
    /// Why; an agent needs one for --all
    #[arg(long)]
    reason: Option<String>,
    /// Show what would be committed, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// First run the project's checks on exactly what is to be committed, in a sandbox
    #[arg(long)]
    verify: bool,
    /// With --verify, a shell command to run in place of `verify.checks`; may be repeated
    #[arg(long, value_name = "CMD", requires = "verify")]
    check: Vec<String>,
    /// Add to the last commit, if you made it
    #[arg(long)]
    amend: bool,
    /// With --amend, keep the message, as happens anyway when none is given
    #[arg(long, hide = true)]
    no_edit: bool,
    /// Sign the commit
    #[arg(short = 'S', long, value_name = "KEY", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    gpg_sign: Option<String>,
    /// Add a Signed-off-by line
    #[arg(short, long)]
    signoff: bool,
    /// Print nothing on success
    #[arg(short, long)]
    quiet: bool,
    /// Commit only within these files and folders
    paths: Vec<PathBuf>,
}

fn read_message(file: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = if file == Path::new("-") {
        std::io::stdin().read_to_end(&mut bytes)
    } else {
        std::fs::File::open(file).and_then(|mut file| file.read_to_end(&mut bytes))
    };
    read.with_context(|| format!("cannot read '{}'", file.display()))?;
    // Without a BOM the bytes stay as they are, in whatever encoding the repository uses.
    Ok(match encoding_rs::Encoding::for_bom(&bytes) {
        Some((encoding, _)) => encoding.decode(&bytes).0.into_owned().into_bytes(),
        None => bytes,
    })
}

pub fn run(arguments: Arguments, workspace: &Workspace, globals: &Globals) -> Result<ExitCode> {
    let message = match &arguments.file {
        Some(file) => Some(read_message(file)?),
        None if arguments.message.is_empty() => None,
        None => Some(bstr::join("\n\n", arguments.message.iter().map(|part| part.as_encoded_bytes()))),
    };
    let keeps_message = message.is_none() && (arguments.amend || arguments.dry_run);
    if !keeps_message && message.as_ref().is_none_or(|message| message.trim_ascii().is_empty()) {
        bail!(
            Failure::cannot_run("the commit needs a message")
                .hint("give one with `-m <message>` or `-F <file>`")
        );
    }
    let request = Request {
        message,
        paths: typed_paths(&workspace.repo, &arguments.paths)?,
        reach: match (arguments.all, arguments.shared) {
            (true, _) => Reach::All,
            (_, true) => Reach::Shared,
            _ => Reach::Own,
        },
        reason: arguments.reason,
        dry_run: arguments.dry_run,
        verify: arguments.verify.then(|| super::patches::options(arguments.check)),
        amend: arguments.amend,
        signing_key: arguments.gpg_sign,
        sign_off: arguments.signoff,
    };
    let committed = commit(workspace, &request, &terminal::tell)?;
    terminal::tell(&committed.notices.iter().map(style::note).collect::<String>());
    globals.answer(|| committed.json(), || if arguments.quiet { String::new() } else { committed.text() })
}
