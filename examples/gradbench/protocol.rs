//! Messages and replies. Whatever is wrong with a message, it gets a reply and the session goes on.

use std::io::{self, BufRead, Write};
use std::panic::{self, AssertUnwindSafe};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::evals;
use crate::runs::{Error, Outcome};

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Message {
    Start,
    Define {
        module: String,
    },
    Evaluate {
        module: String,
        function: String,
        input: Value,
    },
    #[serde(other)]
    Other,
}

pub fn serve(input: impl BufRead, mut output: impl Write) -> io::Result<()> {
    for line in input.split(b'\n') {
        let line = line?;
        if !line.trim_ascii().is_empty() {
            writeln!(output, "{}", reply(&line))?;
            output.flush()?;
        }
    }
    Ok(())
}

fn reply(line: &[u8]) -> Value {
    let (id, answer) = match serde_json::from_slice::<Value>(line) {
        Ok(message) => (message["id"].clone(), answer(message)),
        Err(error) => (Value::Null, Err(error.into())),
    };
    let mut reply =
        answer.unwrap_or_else(|error| json!({"success": false, "error": error.to_string()}));
    reply["id"] = id;
    reply
}

fn answer(message: Value) -> Result<Value, Error> {
    Ok(match serde_json::from_value(message)? {
        Message::Start => json!({"tool": "ad-runtime"}),
        Message::Define { module } => {
            evals::find(&module)?;
            json!({"success": true})
        }
        Message::Evaluate {
            module,
            function,
            input,
        } => {
            let Outcome { output, timings } = evaluate(&module, &function, &input)?;
            let timings: Vec<Value> = timings
                .iter()
                .map(|time| json!({"name": "evaluate", "nanoseconds": time.as_nanos()}))
                .collect();
            json!({"success": true, "output": output, "timings": timings})
        }
        Message::Other => json!({}),
    })
}

/// An index that the input puts out of bounds is an error like any other.
fn evaluate(module: &str, function: &str, input: &Value) -> Result<Outcome, Error> {
    let eval = evals::find(module)?;
    panic::catch_unwind(AssertUnwindSafe(|| eval(function, input))).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied());
        Err(format!(
            "{module} failed on this input: {}",
            text.unwrap_or("a panic")
        )
        .into())
    })
}
