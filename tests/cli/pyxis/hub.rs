//! A stand-in for Hugging Face on the loopback interface.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

pub(super) enum Reply {
    Whole(Vec<u8>),
    /// It hangs up halfway.
    Torn(Vec<u8>),
    /// It falls silent halfway.
    Stalled(Vec<u8>),
    Endless,
    Missing,
    /// It redirects to this location.
    Moved(String),
}

pub(super) struct Hub {
    pub url: String,
    asked: Arc<Mutex<Vec<String>>>,
}

impl Hub {
    /// `reply` gets the name of the file, and how many requests came before.
    pub(super) fn start(reply: impl Fn(&str, usize) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let hub = Self {
            url: format!("http://{}/", listener.local_addr().unwrap()),
            asked: Arc::default(),
        };
        let asked = hub.asked.clone();
        thread::spawn(move || {
            for (number, stream) in listener.incoming().flatten().enumerate() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                let path = head[0]
                    .strip_prefix("GET /sentence-transformers/all-MiniLM-L6-v2/resolve/")
                    .unwrap();
                let name = path.split(['/', ' ']).nth(1).unwrap();
                asked.lock().unwrap().push(name.to_owned());
                let _ = send(stream, reply(name, number));
            }
        });
        hub
    }

    pub(super) fn asked(&self) -> Vec<String> {
        self.asked.lock().unwrap().clone()
    }
}

fn send(mut stream: TcpStream, reply: Reply) -> io::Result<()> {
    let body = match &reply {
        Reply::Missing => {
            return write!(
                stream,
                "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"
            );
        }
        Reply::Moved(location) => {
            return write!(
                stream,
                "HTTP/1.1 302 Found\r\nLocation: {location}\r\nContent-Length: 0\r\n\r\n"
            );
        }
        Reply::Endless => {
            return io::copy(
                &mut b"HTTP/1.1 200 OK\r\n\r\n".chain(io::repeat(0)),
                &mut stream,
            )
            .map(drop);
        }
        Reply::Whole(body) | Reply::Torn(body) | Reply::Stalled(body) => body,
    };
    write!(
        stream,
        "HTTP/1.1 200 OK\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
        body.len()
    )?;
    stream.write_all(if let Reply::Whole(_) = reply {
        body
    } else {
        &body[..body.len() / 2]
    })?;
    if let Reply::Stalled(_) = reply {
        stream.read(&mut [0]).map(drop)
    } else {
        Ok(())
    }
}
