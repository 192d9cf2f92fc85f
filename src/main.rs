fn main() -> std::process::ExitCode {
    saiguard::cli::main()
}
