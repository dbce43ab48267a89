//! A client that sends and receives in separate steps, so that one thread can have many requests
//! open, or walk away from one.

use std::io::{self, Write};
use std::net::{SocketAddr, TcpStream};

use argon2::{Argon2, PasswordHash, PasswordVerifier};

use crate::WATCHDOG;

pub(crate) struct Request(TcpStream);

#[derive(Debug)]
pub(crate) struct Answer {
    pub(crate) status: u16,
    pub(crate) head: String,
    pub(crate) body: String,
}

impl Request {
    pub(crate) fn raw(server: SocketAddr, text: &str) -> Self {
        let mut stream = TcpStream::connect(server).unwrap();
        stream.set_read_timeout(Some(WATCHDOG)).unwrap();
        stream.write_all(text.as_bytes()).unwrap();
        Self(stream)
    }

    /// HTTP/1.0, so that the answer is never chunked and ends with the connection.
    pub(crate) fn hash(server: SocketAddr, password: &str) -> Self {
        let length = password.len();
        let text = format!("POST /hash HTTP/1.0\r\nContent-Length: {length}\r\n\r\n{password}");
        Self::raw(server, &text)
    }

    #[cfg(unix)]
    pub(crate) fn await_first_byte(&self) {
        assert_eq!(self.0.peek(&mut [0]).unwrap(), 1);
    }

    pub(crate) fn answer(self) -> Answer {
        let text = io::read_to_string(self.0).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").expect("no answer");
        Answer {
            status: head.split(' ').nth(1).unwrap().parse().unwrap(),
            head: head.into(),
            body: body.into(),
        }
    }
}

impl Answer {
    pub(crate) fn is_hash_of(&self, password: &str) -> bool {
        assert_eq!(self.status, 200, "{self:?}");
        let hash = PasswordHash::new(self.body.trim_end()).unwrap();
        let verified = Argon2::default().verify_password(password.as_bytes(), &hash);
        verified.is_ok()
    }
}

#[cfg(unix)]
pub(crate) fn get(server: SocketAddr, path: &str) -> Answer {
    Request::raw(server, &format!("GET {path} HTTP/1.0\r\n\r\n")).answer()
}
