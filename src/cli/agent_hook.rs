//! `saiguard hook <coding agent>`. Hosts take most exit codes but 0 for a refusal, so whatever goes wrong
//! here, the reply is an empty object and the code is 0.

use std::io::{IsTerminal, Read};
use std::process::ExitCode;
use std::sync::Once;
use std::time::Duration;

use anyhow::anyhow;

use super::terminal;
use crate::harness::{Host, Reply};
use crate::ops::agent::{event, health};

/// An agent waits for its hook, so a busy ledger or a stuck git may hold it up no longer than this.
const PATIENCE: Duration = Duration::from_secs(10);

/// Runs before the arguments are parsed, since a usage error would block the agent. `None` for other commands.
pub fn intercept() -> Option<ExitCode> {
    let mut words = std::env::args_os().skip(1);
    words.next().filter(|word| word == "hook")?;
    let host: Host = words.next()?.to_str()?.parse().ok()?;
    if std::io::stdin().is_terminal() {
        terminal::tell(&format!("{} calls this with an event on standard input\n", host.profile().title));
        return Some(ExitCode::SUCCESS);
    }
    // The message of a panic may quote the payload, so only its place is kept.
    std::panic::set_hook(Box::new(move |panic| {
        give_up(
            host,
            &format!("a panic at {}", panic.location().map(ToString::to_string).unwrap_or_default()),
        );
    }));
    let _ = std::thread::Builder::new().spawn(move || {
        std::thread::sleep(PATIENCE);
        give_up(
            host,
            &format!("gave up after {} s: the ledger was busy, or git was slow", PATIENCE.as_secs()),
        );
    });
    let mut payload = Vec::new();
    let _ = std::io::stdin().read_to_end(&mut payload);
    reply_once(&event::answer(host, &payload));
    Some(ExitCode::SUCCESS)
}

/// What the ledger has not saved is rolled back.
fn give_up(host: Host, cause: &str) -> ! {
    reply_once(&host.reply("", &Reply::Nothing));
    health::log_fault(host, None, &anyhow!("{cause}"));
    std::process::exit(0)
}

fn reply_once(reply: &str) {
    static REPLIED: Once = Once::new();
    REPLIED.call_once(|| drop(terminal::answer_bytes(format!("{reply}\n").as_bytes())));
}
