//! Shows a page in the user's browser.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

/// Starts the command in `BROWSER`, or else the system's opener, and does not wait for it.
pub fn open_in_browser(page: &Path) -> io::Result<()> {
    let chosen = std::env::var("BROWSER").ok().and_then(|line| shlex::split(&line));
    let mut words: Vec<OsString> = chosen.unwrap_or_default().into_iter().map(Into::into).collect();
    if words.is_empty() {
        words.push(match std::env::consts::OS {
            "macos" => "open".into(),
            "windows" => "explorer".into(),
            _ => "xdg-open".into(),
        });
    }
    match words.iter_mut().find(|word| *word == "%s") {
        Some(place) => *place = page.into(),
        None => words.push(page.into()),
    }
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    super::in_own_group(&mut command);
    command.spawn().map(drop)
}
