//! Finds the files that a script given on the command line says it writes.

use super::args::among;

/// Something in the script that changes a file.
const WRITES: [&str; 22] = [
    "'w",
    "\"w",
    "'a'",
    "\"a\"",
    "'r+",
    "\"r+",
    "write_text",
    "write_bytes",
    "writeFile",
    "writeTextFile",
    "appendFile",
    "createWriteStream",
    "File.write",
    "Bun.write",
    "file_put_contents",
    "inplace",
    "unlink",
    "os.remove",
    "rmSync",
    "rename",
    "shutil.",
    "copyFile",
];
/// Calls whose arguments are text, or files that are only read.
const NOT_TARGETS: &str = "replace replaceAll sub subn gsub gsub! print log error write writelines find index indexOf \
    includes split join startswith endswith startsWith endsWith count append insert push compile search match format \
    require import load read readFile readFileSync readTextFile file_get_contents exists existsSync isfile get run";
/// Calls that certainly take a file name, so that one which does not exist yet counts too.
const FILE_CALLS: &str = "open Path writeFile writeFileSync writeTextFile appendFile appendFileSync \
    createWriteStream File.write Bun.write file_put_contents";

pub(super) struct Named<'a> {
    pub path: &'a str,
    /// It is used as a file name, or looks like one. Otherwise it counts only if the file exists.
    pub is_file_name: bool,
}

/// The string literals of a Python, JavaScript, Ruby, Perl or PHP script that may name a file it writes.
pub(super) fn written_by_script(script: &str) -> Vec<Named<'_>> {
    if script.contains("chdir") || !WRITES.iter().any(|sign| script.contains(sign)) {
        return Vec::new();
    }
    let mut named = Vec::new();
    // For each open bracket, the function it calls and the number of commas since.
    let mut calls: Vec<(&str, usize)> = Vec::new();
    let mut at = 0;
    while let Some(&byte) = script.as_bytes().get(at) {
        match byte {
            b'(' => calls.push((callee(&script[..at]), 0)),
            b'[' | b'{' => calls.push(("", 0)),
            b')' | b']' | b'}' => drop(calls.pop()),
            b',' => calls.last_mut().into_iter().for_each(|(_, commas)| *commas += 1),
            b'#' | b'/' if byte == b'#' || script[at..].starts_with("//") => {
                at += script[at..].find('\n').unwrap_or(script.len() - at);
            }
            b'\'' | b'"' | b'`' => {
                let (text, end) = string_at(script, at);
                let (call, position) = calls.last().copied().unwrap_or_default();
                named.extend(target(
                    text,
                    call,
                    position,
                    script[..at].trim_end(),
                    script[end..].trim_start(),
                ));
                at = end - 1;
            }
            _ => {}
        }
        at += 1;
    }
    named
}

fn callee(before: &str) -> &str {
    let stem = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_.!".contains(c));
    let dotted = &before[stem.len()..];
    if among(FILE_CALLS, dotted) { dotted } else { dotted.rsplit('.').next().unwrap_or(dotted) }
}

/// The content of the literal that starts at `start`, and the offset after it.
fn string_at(script: &str, start: usize) -> (&str, usize) {
    let bytes = script.as_bytes();
    let triple = bytes[start..].starts_with(&[bytes[start]; 3]);
    let quote = &bytes[start..start + if triple { 3 } else { 1 }];
    let mut at = start + quote.len();
    while at < bytes.len() {
        if bytes[at..].starts_with(quote) {
            return (&script[start + quote.len()..at], at + quote.len());
        }
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    ("", script.len())
}

fn target<'a>(text: &'a str, call: &str, position: usize, before: &str, after: &str) -> Option<Named<'a>> {
    let mode = after.strip_prefix(',').map(|rest| rest.trim_start().trim_start_matches("mode="));
    let opened_to_write = mode.and_then(|mode| mode.strip_prefix(['\'', '"'])).is_some_and(|mode| {
        mode.starts_with(['w', 'a', 'x']) || mode.starts_with("r+") || mode.starts_with("rb+")
    });
    let only_read = match call {
        "open" => !opened_to_write,
        "Path" => after.starts_with(").read") || after.starts_with(").exists"),
        "copy" | "copy2" | "copyfile" | "copyFile" | "copyFileSync" => position == 0,
        _ => among(NOT_TARGETS, call),
    };
    let is_fragment = before.ends_with(['+', '/', '%']) || after.starts_with(['+', '/', '%']);
    let is_file_call = among(FILE_CALLS, call);
    if only_read || is_fragment || (is_file_call && position > 0) || text.len() > 1024 || text.contains('\n')
    {
        return None;
    }
    let has_extension = text.rsplit_once('.').is_some_and(|(_, extension)| {
        (1..=5).contains(&extension.len()) && extension.bytes().all(|byte| byte.is_ascii_lowercase())
    });
    let looks_like_one = has_extension && text.chars().all(|c| c.is_alphanumeric() || "._-/".contains(c));
    Some(Named { path: text, is_file_name: is_file_call || looks_like_one })
}
