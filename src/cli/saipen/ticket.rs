//! `ticket …`

use std::process::ExitCode;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;

use super::{logged, looking, session};
use crate::cli::Globals;
use crate::model::Failure;
use crate::ops::saipen::NewTicket;
use crate::report::saipen as report;
use crate::saipen::Section;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Add a ticket at the end of TODO
    #[command(after_help = "Example:\n  saiguard ticket add \"Export times\" -p P1 --needs T-001")]
    Add {
        /// What is to be done
        #[arg(required = true)]
        title: Vec<String>,
        /// Put in brackets before the title
        #[arg(short, long, value_parser = ["P0", "P1", "P2", "P3"], ignore_case = true)]
        priority: Option<String>,
        /// How to tell that it is done
        #[arg(long, value_name = "TEXT")]
        verify: Option<String>,
        /// Tickets that must be done first
        #[arg(long, value_name = "ID", value_delimiter = ',')]
        needs: Vec<String>,
    },
    /// Claim a ticket and move it to DOING, or renew your claim
    #[command(after_help = "Example:\n  saiguard ticket start T-001")]
    Start {
        /// Such as T-007 or 7 [default: the first ticket that waits for nothing]
        id: Option<String>,
    },
    /// Move a ticket to DONE
    #[command(after_help = "Example:\n  saiguard ticket done --verify \"cargo test\"")]
    Done {
        /// Such as T-007 or 7 [default: your ticket in progress]
        id: Option<String>,
        /// What you ran and saw pass
        #[arg(long, value_name = "TEXT")]
        verify: Option<String>,
    },
    /// Move a ticket to BLOCKED, with the reason
    #[command(after_help = "Example:\n  saiguard ticket block T-002 \"no sample data\"")]
    Block {
        /// Such as T-007 or 7
        id: String,
        #[command(flatten)]
        reason: Reason,
    },
    /// Move a ticket back to TODO, unclaimed
    #[command(alias = "unblock")]
    #[command(after_help = "Example:\n  saiguard ticket reopen T-002")]
    Reopen {
        /// Such as T-007 or 7
        id: String,
    },
    /// List the tickets
    #[command(after_help = "Example:\n  saiguard ticket list todo blocked")]
    List {
        /// Only these sections
        #[arg(value_parser = section(), ignore_case = true)]
        sections: Vec<Section>,
    },
}

#[derive(clap::Args)]
pub struct Reason {
    /// Why; BLOCKED needs one
    #[arg(value_name = "REASON")]
    words: Vec<String>,
    /// The same, as an option
    #[arg(long, alias = "blocker", value_name = "TEXT", conflicts_with = "words")]
    reason: Option<String>,
}

impl Reason {
    pub fn text(self) -> Option<String> {
        self.reason.or_else(|| (!self.words.is_empty()).then(|| self.words.join(" ")))
    }
}

fn section() -> impl TypedValueParser<Value = Section> {
    let named =
        |word: String| Section::ALL.into_iter().find(|section| section.name().eq_ignore_ascii_case(&word));
    PossibleValuesParser::new(Section::ALL.map(Section::name))
        .try_map(move |word| named(word).ok_or("no section"))
}

pub fn run(command: Command, globals: &Globals) -> Result<ExitCode> {
    let session = if matches!(command, Command::List { .. }) { looking(globals) } else { session(globals) }?;
    let done = match command {
        Command::Add { title, priority, verify, needs } => session.add_ticket(&NewTicket {
            title: &title.join(" "),
            priority: priority.as_deref(),
            verify: verify.as_deref(),
            needs: &needs,
        }),
        Command::Start { id } => session.start_ticket(id.as_deref()),
        Command::Done { id, verify } => session.finish_ticket(id.as_deref(), verify.as_deref()),
        Command::Block { id, reason } => {
            let missing =
                || Failure::refused("a blocked ticket needs a reason").hint("give it with `--reason <text>`");
            session.block_ticket(&id, &reason.text().ok_or_else(missing)?)
        }
        Command::Reopen { id } => session.reopen_ticket(&id),
        Command::List { sections } => {
            let tickets = session.tickets(&sections)?;
            return globals.answer(|| json!({ "tickets": tickets }), || report::tickets(&tickets));
        }
    };
    logged(&done?, globals)
}
