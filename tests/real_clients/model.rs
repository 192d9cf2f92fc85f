//! A model on loopback that says what the test tells it to, in each client's protocol.

use std::fmt::Write as _;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use serde_json::{Value, json};

pub struct Model {
    pub url: String,
    requests: Receiver<Request>,
}

/// A client that waits for the model's next move.
pub struct Request {
    path: String,
    body: Value,
    stream: TcpStream,
}

impl Model {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (sender, requests) = mpsc::channel();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let sender = sender.clone();
                std::thread::spawn(move || receive(stream, &sender));
            }
        });
        Self { url, requests }
    }

    pub fn next_request(&self) -> Option<Request> {
        self.requests.recv_timeout(Duration::from_secs(90)).ok()
    }
}

fn receive(stream: TcpStream, sender: &Sender<Request>) -> Option<()> {
    let mut reader = BufReader::new(&stream);
    let head: Vec<String> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length =
        head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok())?;
    let mut body = vec![0; length];
    reader.read_exact(&mut body).ok()?;
    let request = Request { path: head[0].clone(), body: serde_json::from_slice(&body).ok()?, stream };
    // A request without tools is the client's own errand, such as finding a title.
    if request.body["tools"].as_array().is_none_or(Vec::is_empty) {
        request.answer(None);
        return None;
    }
    sender.send(request).ok()
}

impl Request {
    /// All that the client has added to the conversation since the model last spoke, as JSON.
    pub fn news(&self) -> String {
        let history =
            ["messages", "input", "contents"].iter().find_map(|key| self.body[key].as_array()).unwrap();
        let is_models = |item: &Value| {
            matches!(item["role"].as_str(), Some("assistant" | "model"))
                || item["type"].as_str().is_some_and(|kind| kind.ends_with("_call"))
        };
        json!(history.rsplit(is_models).next()).to_string()
    }

    /// Calls a tool, or ends the turn.
    pub fn answer(mut self, call: Option<(&str, Value)>) {
        static NEXT_ID: AtomicUsize = AtomicUsize::new(0);
        let id = format!("call_{}", NEXT_ID.fetch_add(1, Ordering::Relaxed));
        let protocols: [(&str, Protocol); 4] =
            [("/messages", messages), ("/responses", responses), ("/chat/", chat), ("", generate_content)];
        let (name, protocol) = protocols.iter().find(|(name, _)| self.path.contains(name)).unwrap();
        let mut body = String::new();
        for event in protocol(&id, call) {
            body.extend(event["type"].as_str().map(|kind| format!("event: {kind}\n")));
            write!(body, "data: {event}\n\n").unwrap();
        }
        body.extend((*name == "/chat/").then_some("data: [DONE]\n\n"));
        let head = "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close";
        let _ = write!(self.stream, "{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len());
    }
}

type Protocol = fn(&str, Option<(&str, Value)>) -> Vec<Value>;

fn messages(id: &str, call: Option<(&str, Value)>) -> Vec<Value> {
    let (block, delta, stop) = match call {
        Some((name, input)) => (
            json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        None => {
            (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": "done"}), "end_turn")
        }
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let message = json!({"id": id, "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage});
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

fn responses(id: &str, call: Option<(&str, Value)>) -> Vec<Value> {
    let item = match call {
        Some((name, Value::String(text))) => {
            json!({"type": "custom_tool_call", "call_id": id, "name": name, "input": text})
        }
        Some((name, input)) => {
            let (namespace, name) =
                name.split_once('.').map_or((None, name), |(space, name)| (Some(space), name));
            let arguments = input.to_string();
            json!({"type": "function_call", "call_id": id, "namespace": namespace, "name": name, "arguments": arguments})
        }
        None => {
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]})
        }
    };
    vec![
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": id}}),
    ]
}

fn chat(id: &str, call: Option<(&str, Value)>) -> Vec<Value> {
    let (delta, finish) = match call {
        Some((name, input)) => {
            let function = json!({"name": name, "arguments": input.to_string()});
            let calls = json!([{"index": 0, "id": id, "type": "function", "function": function}]);
            (json!({"role": "assistant", "tool_calls": calls}), "tool_calls")
        }
        None => (json!({"role": "assistant", "content": "done"}), "stop"),
    };
    let choice = json!({"index": 0, "delta": delta, "finish_reason": finish});
    vec![json!({"id": id, "object": "chat.completion.chunk", "model": "m", "choices": [choice]})]
}

fn generate_content(_id: &str, call: Option<(&str, Value)>) -> Vec<Value> {
    let part = call.map_or_else(
        || json!({"text": "done"}),
        |(name, args)| json!({"functionCall": {"name": name, "args": args}}),
    );
    vec![json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]})]
}
