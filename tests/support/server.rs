//! A small HTTP server on the loopback interface.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

pub(crate) struct Server {
    pub url: String,
}

impl Server {
    /// Serves until the test binary exits.
    pub(crate) fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        thread::spawn(move || {
            listener
                .incoming()
                .flatten()
                .for_each(|stream| drop(thread::spawn(|| answer(stream))))
        });
        Self { url }
    }
}

fn answer(mut stream: TcpStream) -> std::io::Result<()> {
    let head: Vec<String> = BufReader::new(&stream)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let request: Vec<&str> = head
        .first()
        .map(|line| line.split(' ').collect())
        .unwrap_or_default();
    let (status, header, body) = match request[..] {
        [_, "/ok", _] => (200, "", r#"{"slug":"a\b"}"#.to_owned()),
        ["POST", "/items", _] => (201, "", String::new()),
        [_, "/moved", _] => (302, "Location: /ok\r\n", String::new()),
        [_, "/kept/307", _] => (307, "Location: ../kept/308\r\n", String::new()),
        [_, "/kept/308", _] => (308, "Location: /method\r\n", String::new()),
        [_, "/seen", _] => (303, "Location: method\r\n", String::new()),
        [_, "/loop", _] => (307, "Location: /loop\r\n", String::new()),
        [_, "/nowhere", _] => (302, "", String::new()),
        [method, "/method", _] => (200, "", format!("by {method}")),
        [_, "/big", _] => (200, "", "needle".repeat(20_000)),
        [_, "/silent", _] => return stream.read(&mut [0]).map(drop),
        [_, "/hang-up", _] => return Ok(()),
        _ => (404, "", "no such page".to_owned()),
    };
    write!(
        stream,
        "HTTP/1.1 {status} X\r\n{header}Content-Length: {}\r\nConnection: close\r\n\r\n",
        body.len()
    )?;
    stream.write_all(if request.first() == Some(&"HEAD") {
        b""
    } else {
        body.as_bytes()
    })
}

/// The program of [`super::projects::served`], which starts this binary again to run it.
#[test]
#[ignore = "not a test, but a server that tests start"]
fn serve() {
    let Ok(address) = std::env::var("SERVE_AT") else {
        return;
    };
    let page = std::fs::read_to_string("page.txt").unwrap();
    let listener = TcpListener::bind(address).unwrap();
    println!("serving {page}");
    for mut stream in listener.incoming().flatten() {
        BufReader::new(&stream)
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .for_each(drop);
        let _ = write!(
            stream,
            "HTTP/1.1 200 X\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{page}",
            page.len()
        );
    }
}
