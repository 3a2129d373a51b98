//! The `ssalog` command.

fn main() -> std::process::ExitCode {
    ssalog::main()
}
