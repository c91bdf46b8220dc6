//! A tool for [GradBench](https://github.com/gradbench/gradbench): it reads one JSON message a line
//! from standard input, and writes one reply a line to standard output.
//!
//! ```sh
//! echo '{"id": 0, "kind": "evaluate", "module": "hello", "function": "double", "input": 3.0}' |
//!     cargo run --release --example gradbench
//! ```

mod descent;
mod evals;
mod protocol;
mod runs;
#[cfg(test)]
mod tests;

fn main() -> std::io::Result<()> {
    protocol::serve(std::io::stdin().lock(), std::io::stdout().lock())
}
