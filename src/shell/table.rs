//! What common commands, package managers and formatters read and write.
//!
//! The first row that fits a command applies. A command without a row may write anything, and is known to
//! write nothing. Commands that only start another, such as `env` and `npx`, are in `script/wrappers.rs`.

use Does::{
    Copies, Edits, EditsAfterScript, Formats, Interprets, Links, Locks, Manages, Moves, Patches, Reads,
    Removes, Replaces, Restores, Saves, Unknown, Unpacks,
};

use super::args::among;
use super::{Args, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Does {
    /// Changes no file that git would show.
    Reads,
    Unknown,
    /// Changes its operands, and keeps what it does not change.
    Edits,
    /// The same, but the first operand is a script or a mode unless one of these options gives it.
    EditsAfterScript(&'static str),
    /// Overwrites its operands.
    Replaces,
    Removes,
    Copies,
    Links,
    Moves,
    /// Overwrites the file that one of these options names.
    Saves(&'static str),
    /// Applies a diff, less this many leading folders unless `-p` says otherwise.
    Patches(Option<usize>),
    /// May unpack an archive, whose files we know only if the script has made it.
    Unpacks,
    /// Runs the script that one of these options, or standard input, gives.
    Interprets(&'static str),
    /// Writes these lockfiles, in the working folder or above it. It also runs code that we cannot see.
    Locks(&'static str),
    /// As `Locks`, and changes the nearest manifest when it is given a package.
    Manages {
        manifest: &'static str,
        locks: &'static str,
    },
    /// Reformats files with these extensions.
    Formats(&'static str, Reach),
    /// A git command that rewrites working files from what git has stored.
    Restores,
}

/// What a formatter covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    Operands,
    OperandsOrHere,
    Project,
}

pub(super) struct Row {
    programs: &'static str,
    /// The subcommands that the row is for, `mod/tidy` for one of two words. Empty for any.
    verbs: &'static str,
    /// The row needs one of these options. Empty for none.
    when: &'static str,
    /// Options that take a value.
    valued: &'static str,
    does: Does,
}

const fn row(programs: &'static str, does: Does) -> Row {
    Row { programs, verbs: "", when: "", valued: "", does }
}

impl Row {
    const fn verbs(self, verbs: &'static str) -> Self {
        Self { verbs, ..self }
    }

    const fn when(self, when: &'static str) -> Self {
        Self { when, ..self }
    }

    const fn valued(self, valued: &'static str) -> Self {
        Self { valued, ..self }
    }
}

const fn formats(programs: &'static str, extensions: &'static str, reach: Reach) -> Row {
    row(programs, Formats(extensions, reach)).valued(FORMATTER_OPTIONS)
}

const fn manages(programs: &'static str, manifest: &'static str, locks: &'static str) -> Row {
    row(programs, Manages { manifest, locks }).valued(PROJECT_OPTIONS)
}

/// Options that point a package manager at another project than the nearest.
pub(super) const PROJECT_OPTIONS: &str =
    "--prefix --cwd --dir -C --workspace --filter --package -p --manifest-path --project --directory";
const FORMATTER_OPTIONS: &str = "--config --config-path --ignore-path --log-level --plugin --parser --ext --edition \
    --line-length --exclude --select --ignore --profile --target-version --max-warnings --print-width --tab-width";
const ONLY_CHECKS: &str = "--check --diff --dry-run --check-only --verify-no-changes --stdin-filepath -check";
const SED: &str = "-e -f -l -i? --expression --file";
const CURL: &str = "-o --output -H -d -X -u -A -w -F -m -b -e";
const SCRIPTS: &str = "js jsx mjs cjs ts tsx mts cts vue svelte astro";
const WEB: &str = "js jsx mjs cjs ts tsx mts cts vue svelte astro json jsonc json5 css scss less html md mdx yaml yml graphql";
const BIOME: &str = "js jsx mjs cjs ts tsx mts cts vue svelte astro json jsonc css graphql";
const PYTHON: &str = "py pyi ipynb";
const NPM_LOCKS: &str = "package-lock.json npm-shrinkwrap.json";
const ADD: &str = "add install i remove rm uninstall un update up upgrade";

#[rustfmt::skip]
const TABLE: &[Row] = &[
    // Files
    row("sed gsed", EditsAfterScript("-e -f --expression --file")).when("-i --in-place").valued(SED),
    row("perl ruby", EditsAfterScript("-e -E")).when("-i").valued("-e -E -I -r -i? -M? -m? -F?"),
    row("awk gawk", EditsAfterScript("-f -e")).when("-i --include").valued("-i --include -f -e -v -F"),
    row("yq", EditsAfterScript("")).when("-i --inplace"),
    row("chmod", EditsAfterScript("--reference")),
    row("tee sponge", Edits).when("-a --append"),
    row("tee sponge truncate", Replaces).valued("-s --size -r --reference"),
    row("touch ed ex dos2unix unix2dos", Edits).valued("-d -t -r -c"),
    row("rm unlink shred trash trash-put rimraf", Removes),
    row("cp", Copies).valued("-t -S --target-directory --suffix"),
    row("install", Reads).when("-d --directory"),
    row("install", Copies).valued("-t -m -o -g --target-directory --mode"),
    row("ln", Links).valued("-t --target-directory"),
    row("mv", Moves).valued("-t -S --target-directory --suffix"),
    row("dd", Saves("of=")),
    row("sort shuf iconv", Saves("-o --output")).valued("-o --output -k -t"),
    row("curl", Unknown).when("-O --remote-name --output-dir -K --config -D -c").valued(CURL),
    row("curl", Saves("-o --output")).valued(CURL),
    row("wget", Saves("-O --output-document")).when("-O --output-document").valued("-O --output-document"),
    row("patch", Reads).when("--dry-run"),
    row("patch", Patches(None)).valued("-p -i -d -F -o --strip --input --directory"),
    row("apply_patch applypatch", Patches(None)),
    row("tar gtar bsdtar unzip", Unpacks),
    row("python python2 python3 pypy3", Interprets("-c")).valued("-c -W -X"),
    row("node nodejs", Interprets("-e -p --eval --print")).valued("-e -p -r --eval --print --require"),
    row("perl ruby", Interprets("-e -E")).valued("-e -E -I -r -M? -m?"),
    row("php", Interprets("-r")).valued("-r -d"),
    row("fd fdfind", Unknown).when("-x -X --exec --exec-batch"),
    row("cat tac head tail less more bat nl wc ls ll tree eza stat file du df pwd echo printf true false : test [ \
         grep egrep fgrep rg ag ack fd fdfind sed gsed awk gawk cut tr uniq paste join column fold fmt rev comm cmp \
         diff jq yq od xxd hexdump strings base64 md5sum sha1sum sha256sum shasum cksum basename dirname realpath \
         readlink which whereis type whoami id hostname uname date cal sleep seq expr bc yes printenv ps pgrep top \
         free uptime lsof nproc tput clear man mkdir rmdir mktemp kill wait set shopt umask ulimit hash exit return \
         break continue cloc tokei shellcheck saiguard", Reads),

    // Git. `commit`, `push` and the like have no row, since they run the repository's hooks.
    row("git", Reads).verbs("stash/list stash/show stash/drop stash/clear stash/create stash/store worktree/list"),
    row("git", Reads).verbs("clean rm mv").when("-n --dry-run"),
    row("git", Reads).verbs("rm").when("--cached"),
    row("git", Reads).verbs("apply").when("--check --stat --numstat"),
    row("git", Removes).verbs("rm"),
    row("git", Moves).verbs("mv"),
    row("git", Patches(Some(1))).verbs("apply").valued("-p -C --directory --exclude --include"),
    row("git", Restores).verbs("reset").when("--hard --merge --keep"),
    row("git", Restores).verbs("stash checkout switch restore clean merge pull rebase cherry-pick revert am bisect \
        read-tree checkout-index sparse-checkout").valued("-s --source -e --exclude -m --message"),
    row("git", Saves("--output")).verbs("diff log show").valued("--output"),
    row("git", Saves("-o --output")).verbs("archive").valued("-o --output --format"),
    row("git", Reads).verbs("status blame annotate grep shortlog describe reflog rev-parse rev-list ls-files ls-tree \
        ls-remote cat-file show-ref show-branch for-each-ref merge-base name-rev diff-tree diff-index diff-files \
        range-diff cherry check-ignore check-attr count-objects fsck var version help branch tag remote config fetch \
        add stage reset update-index update-ref symbolic-ref hash-object write-tree commit-tree notes"),
    row("gh", Reads).verbs("pr/view pr/list pr/diff pr/checks pr/status issue run/view run/list run/watch api search"),
    row("gh", Restores).verbs("pr/checkout"),

    // Formatters, and linters that fix what they find
    row("prettier black isort rustfmt ruff dprint cargo deno terraform tofu dotnet mix stylua taplo clang-format", Reads)
        .when(ONLY_CHECKS),
    formats("prettier", WEB, Reach::Operands).when("-w --write"),
    formats("eslint oxlint standard", SCRIPTS, Reach::OperandsOrHere).when("--fix"),
    formats("stylelint", "css scss less", Reach::Operands).when("--fix"),
    formats("markdownlint markdownlint-cli2", "md", Reach::Operands).when("--fix"),
    formats("biome", BIOME, Reach::OperandsOrHere).verbs("format check lint").when("--write --fix --apply"),
    formats("dprint deno", WEB, Reach::OperandsOrHere).verbs("fmt"),
    formats("black isort", PYTHON, Reach::Operands),
    formats("ruff", PYTHON, Reach::OperandsOrHere).verbs("format"),
    formats("ruff", PYTHON, Reach::OperandsOrHere).verbs("check").when("--fix --fix-only"),
    formats("autopep8 yapf autoflake", PYTHON, Reach::Operands).when("-i --in-place"),
    formats("cargo", "rs", Reach::Project).verbs("fmt fix"),
    formats("cargo", "rs", Reach::Project).verbs("clippy").when("--fix"),
    // It follows `mod` declarations out of the files it is given.
    formats("rustfmt", "rs", Reach::Project),
    formats("gofmt goimports gofumpt", "go", Reach::Operands).when("-w"),
    formats("go", "go", Reach::OperandsOrHere).verbs("fmt"),
    formats("clang-format", "c h cc cpp cxx hh hpp m mm java proto", Reach::Operands).when("-i"),
    formats("shfmt", "sh bash", Reach::Operands).when("-w --write"),
    formats("rubocop standardrb", "rb rake", Reach::OperandsOrHere).when("-a -A -x --autocorrect --autocorrect-all --fix"),
    formats("terraform tofu", "tf tfvars", Reach::OperandsOrHere).verbs("fmt"),
    formats("dotnet", "cs vb", Reach::Project).verbs("format"),
    formats("mix", "ex exs heex", Reach::OperandsOrHere).verbs("format"),
    formats("dart", "dart", Reach::Operands).verbs("format"),
    formats("zig", "zig zon", Reach::Operands).verbs("fmt"),
    formats("taplo", "toml", Reach::OperandsOrHere).verbs("fmt format"),
    formats("stylua", "lua", Reach::Operands),
    formats("swiftformat", "swift", Reach::Operands),
    formats("ktlint", "kt kts", Reach::OperandsOrHere).when("-F --format"),
    formats("php-cs-fixer", "php", Reach::OperandsOrHere).verbs("fix"),
    formats("mvn ./mvnw gradle ./gradlew", "java kt kts", Reach::Project).verbs("spotless:apply spotlessApply"),
    row("prettier eslint oxlint stylelint biome ruff gofmt goimports shfmt clang-format mypy pyright flake8 pylint", Reads),
    row("tsc", Reads).when("--noEmit"),

    // Package managers
    row("npm pnpm yarn bun", Reads).when("-g --global --dry-run --version"),
    row("npm pnpm yarn", Reads).verbs("ls list view info why outdated"),
    manages("npm", "package.json", NPM_LOCKS).verbs(ADD),
    manages("npm", "package.json", NPM_LOCKS).verbs("version pkg/set pkg/delete"),
    manages("pnpm", "package.json", "pnpm-lock.yaml").verbs(ADD),
    manages("yarn", "package.json", "yarn.lock").verbs(ADD),
    manages("bun", "package.json", "bun.lock bun.lockb").verbs(ADD),
    row("npm", Locks(NPM_LOCKS)).verbs("dedupe prune audit/fix"),
    row("npm", Locks("package.json")).verbs("init"),
    manages("cargo", "Cargo.toml", "Cargo.lock").verbs("add remove rm"),
    row("cargo", Locks("Cargo.lock")).verbs("build b check c test t run r clippy bench doc update fetch tree metadata \
        generate-lockfile nextest"),
    row("go", Locks("go.mod go.sum go.work.sum")).verbs("get mod/tidy mod/init mod/edit mod/download"),
    manages("uv", "pyproject.toml", "uv.lock").verbs("add remove"),
    row("uv", Locks("uv.lock")).verbs("lock sync"),
    manages("poetry", "pyproject.toml", "poetry.lock").verbs("add remove"),
    row("poetry", Locks("poetry.lock")).verbs("lock install update"),
    manages("pdm", "pyproject.toml", "pdm.lock").verbs("add remove"),
    row("pdm", Locks("pdm.lock")).verbs("lock install update"),
    manages("pipenv", "Pipfile", "Pipfile.lock").verbs("install uninstall lock update"),
    row("pip pip3", Reads).verbs("list show freeze check"),
    manages("bundle", "Gemfile", "Gemfile.lock").verbs("add remove"),
    row("bundle", Locks("Gemfile.lock")).verbs("install update lock"),
    manages("composer", "composer.json", "composer.lock").verbs("require remove"),
    row("composer", Locks("composer.lock")).verbs("install update"),
    manages("deno", "deno.json", "deno.lock").verbs("add remove install"),
    manages("dart flutter", "pubspec.yaml", "pubspec.lock").verbs("pub/add pub/remove pub/get pub/upgrade"),
    row("mix", Locks("mix.lock")).verbs("deps.get deps.update"),
    row("pod", Locks("Podfile.lock")).verbs("install update"),
    row("swift", Locks("Package.resolved")).verbs("package/resolve package/update"),
    row("nix", Locks("flake.lock")).verbs("flake/update flake/lock"),
    row("terraform tofu", Locks(".terraform.lock.hcl")).verbs("init"),
];

/// A command, as its row reads it.
pub(super) struct Known {
    pub does: Does,
    /// The subcommand as the table spells it, or "".
    pub verb: &'static str,
    /// Without the subcommand.
    pub args: Args,
}

pub(super) fn has_row(program: &str) -> bool {
    TABLE.iter().any(|row| among(row.programs, program))
}

pub(super) fn look_up(program: &str, words: &[Word]) -> Option<Known> {
    // `cargo +nightly fmt`
    let words =
        &words[usize::from(program == "cargo" && words.first().is_some_and(|w| w.text().starts_with('+')))..];
    TABLE.iter().filter(|row| among(row.programs, program)).find_map(|row| {
        let mut args = Args::parse(words, row.valued);
        let fits = |verb: &&str| verb.split('/').enumerate().all(|(at, part)| args.operand(at) == part);
        let verb = if row.verbs.is_empty() { "" } else { row.verbs.split_ascii_whitespace().find(fits)? };
        let length = verb.split_terminator('/').count();
        args.operands.drain(..length);
        args.separator = args.separator.map(|at| at.saturating_sub(length));
        // `cargo fmt -- --check` hands its options on.
        let handed_on = program == "cargo" && args.operands.iter().any(|word| among(row.when, word.text()));
        (row.when.is_empty() || args.has(row.when) || handed_on).then_some(Known {
            does: row.does,
            verb,
            args,
        })
    })
}
